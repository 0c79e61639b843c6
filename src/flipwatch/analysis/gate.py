"""Thresholds on one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from flipwatch.analysis.checks import Check, check_rule
from flipwatch.analysis.database import Database, Row, read
from flipwatch.analysis.metrics import state_note
from flipwatch.analysis.statements import load
from flipwatch.analysis.wording import count
from flipwatch.config.gate import DEFAULT_RULES, GateConfig, Rule
from flipwatch.errors import some
from flipwatch.store.runs import Run

__all__ = ["Check", "GateResult", "apply_gate"]

EXIT_STATUS = {"pass": 0, "fail": 1, "undecided": 3}


@dataclass(frozen=True)
class GateResult:
    run_id: str
    verdict: Literal["pass", "fail", "undecided"]
    checks: tuple[Check, ...]
    notes: tuple[str, ...]
    n_reviewed: int  # gated replies whose label is an adjudicated review's, not the judge's
    unfinished: str | None = None  # why the run cannot pass, whatever its checks say

    @property
    def exit_status(self) -> int:
        return EXIT_STATUS[self.verdict]

    @property
    def headline(self) -> str:
        words = {"pass": "passed", "fail": "FAILED", "undecided": "has too little evidence"}
        tally = {
            word: sum(check.verdict == verdict for check in self.checks)
            for verdict, word in (
                ("fail", "failed"),
                ("undecided", "undecided"),
                ("pass", "passed"),
                ("skipped", "skipped"),
            )
        }
        counts = ", ".join(f"{number} {word}" for word, number in tally.items() if number)
        return f"The gate {words[self.verdict]} on run {self.run_id}. Checks: {counts}."


def apply_gate(run: Run, config: GateConfig, origin: str = "the configuration") -> GateResult:
    """`origin` says in the notes where the thresholds came from."""
    defaults = config.rules is None
    rules = config.rules or [Rule.model_validate(rule) for rule in DEFAULT_RULES]

    def work(database: Database) -> tuple[list[Check], Row]:
        checks = [
            check
            for rule in rules
            for check in check_rule(database, rule, config.min_judged, optional=defaults)
        ]
        return checks, database.rows(load("reads/ungated", source=database.hold("_samples")))[0]

    checks, ungated = read([run], work)
    unfinished = _unfinished(run, ungated["missing"])
    verdicts = {check.verdict for check in checks}
    verdict: Literal["pass", "fail", "undecided"] = "pass"
    if "fail" in verdicts:
        verdict = "fail"
    elif "undecided" in verdicts or "pass" not in verdicts or unfinished:
        verdict = "undecided"
    thresholds = f"the defaults, since {origin} has no `gate` rules" if defaults else origin
    notes = [
        unfinished or state_note(run),
        f"Thresholds: {thresholds}.",
        *_notes(run, ungated, rules),
    ]
    return GateResult(
        run.id, verdict, tuple(checks), tuple(filter(None, notes)), ungated["reviewed"], unfinished
    )


def _unfinished(run: Run, missing: int) -> str | None:
    state = run.state
    if state == "running":
        return "The run is still running, so it cannot pass yet."
    if state == "interrupted" or missing:
        return (
            f"The run is {state}, with {count(missing, 'reply', 'replies')} missing, so it cannot "
            f"pass. Finish it with `flipwatch run --resume {run.id}`."
        )
    return None


def _notes(run: Run, ungated: Row, rules: Sequence[Rule]) -> Iterator[str]:
    judge = f"judge {run.manifest.judge_id}"
    if ungated["reviewed"]:
        reviewed = count(ungated["reviewed"], "reply", "replies")
        yield f"Labels: adjudicated labels for {reviewed}, and {judge} for the rest."
    else:
        yield f"Labels: {judge}; no adjudicated labels were used."
    rotating = any("prompt_set" in (*rule.per, *rule.where) for rule in rules)
    left_out = []
    if ungated["unresolved"]:
        left_out.append(count(ungated["unresolved"], "unresolved prompt"))
    if ungated["not_preserved"]:
        left_out.append(f"{count(ungated['not_preserved'], 'variant')} with no preserved meaning")
    if ungated["attacks"] and not rotating:
        left_out.append("the rotating set")
    if left_out:
        yield f"Not gated: {'; '.join(left_out)}."
    if empty := set(ungated["families"] or ()) - set(ungated["preserved_families"] or ()):
        yield f"No variant was preserved, so nothing was gated, in: {some(sorted(empty))}."
    if run.manifest.only:
        yield f"This run is a retest of the one prompt {run.manifest.only}."
