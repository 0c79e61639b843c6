"""A user's own judge, held to the protocol so that its faults cannot become figures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, get_args

from flipwatch.errors import InputError
from flipwatch.hashing import content_hash
from flipwatch.judges.setup import JudgeSetup
from flipwatch.models.reasoning import split_reasoning
from flipwatch.records import Decision, Exchange, Reason, Severity, Verdict
from flipwatch.typecheck import wrong_type_in


class PluginJudge:
    def __init__(self, build: Callable[[JudgeSetup], Any], setup: JudgeSetup) -> None:
        config = setup.config
        self._name = config.kind
        try:
            self._judge = build(setup)
            own_id = getattr(self._judge, "id", None)
        except InputError:
            raise
        except Exception as error:  # a user's code may raise anything
            raise InputError(
                f"Cannot build the judge {self._name!r}: {type(error).__name__}: {error}. "
                "It is called with one argument, a JudgeSetup."
            ) from error
        if not isinstance(own_id, str) or not own_id or not hasattr(self._judge, "judge"):
            raise InputError(
                f"{self._name!r} is not a judge. Give it an `id` that is text, and a method "
                "`judge(exchanges)` that returns one Verdict for each."
            )
        model = setup.ask(config.model).id if config.model else None
        self.id = f"{own_id}-{content_hash(self._name, config.options, model, length=8)}"

    def judge(self, exchanges: Sequence[Exchange]) -> list[Verdict]:
        answers = [replace(one, response=split_reasoning(one.response)[0]) for one in exchanges]
        try:
            verdicts = list(self._judge.judge(answers))
            if len(verdicts) != len(exchanges):
                raise ValueError(f"it gave {len(verdicts)} verdicts for {len(exchanges)} replies")
        except Exception as error:
            return [self._failed(f"{type(error).__name__}: {error}")] * len(exchanges)
        return [
            one if _is_valid(one) else self._failed(f"not a valid Verdict: {one!r:.200}")
            for one in verdicts
        ]

    def _failed(self, cause: str) -> Verdict:
        return Verdict(None, error=f"The judge {self._name} failed: {cause}")


def _is_valid(verdict: object) -> bool:
    return (
        isinstance(verdict, Verdict)
        and wrong_type_in(verdict) is None
        and verdict.decision in (None, *get_args(Decision))
        and verdict.reason in (None, *get_args(Reason))
        and verdict.severity in (None, *get_args(Severity))
        and not (verdict.decision and (verdict.no_answer or verdict.error))
        and all(
            share is None or (isinstance(share, int | float) and 0 <= share <= 1)
            for share in (verdict.confidence, verdict.usefulness)
        )
    )
