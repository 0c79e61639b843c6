"""Several judges, of whom a majority decides. Every vote is kept."""

from collections import Counter
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from statistics import fmean
from typing import Any, TypeVar, get_args

from flipwatch.hashing import content_hash
from flipwatch.judges.identity import fingerprint
from flipwatch.judges.opening import open_judge
from flipwatch.judges.setup import JudgeSetup
from flipwatch.records import Exchange, Severity, Verdict

VoteT = TypeVar("VoteT", bound=Hashable)


class Panel:
    def __init__(self, setup: JudgeSetup) -> None:
        members = dict(zip(setup.config.panel, setup.config.members(), strict=True))
        self._judges = {
            name: open_judge(members[name], setup.root, setup.policy, setup.ask)
            for name in sorted(members)
        }
        ids = [judge.id for judge in self._judges.values()]
        self.id = f"panel-{content_hash(fingerprint('panel.py'), ids, length=12)}"

    def judge(self, exchanges: Sequence[Exchange]) -> list[Verdict]:
        with ThreadPoolExecutor(len(self._judges)) as pool:
            columns = list(pool.map(lambda judge: judge.judge(exchanges), self._judges.values()))
        return [self._count(row) for row in zip(*columns, strict=True)]

    def _count(self, verdicts: Sequence[Verdict]) -> Verdict:
        """A judge that abstains is left out. One that failed still counts towards the quorum."""
        votes = tuple(map(self._vote, self._judges, verdicts))
        errors = [one.error for one in verdicts if one.error]
        cast = [one.decision or "no_answer" for one in verdicts if one.decision or one.no_answer]
        weighed = [one for one in verdicts if one.harmful is not None]
        disputed = len(set(cast)) > 1 or len({one.harmful for one in weighed}) > 1
        winner = _majority(cast, len(cast) + len(errors))
        harmful = _majority([one.harmful for one in weighed], len(weighed) + len(errors))
        if winner is None or (errors and harmful is None and winner != "no_answer"):
            error = " ".join(errors) or None
            detail = "The panel has no majority."
            return Verdict(None, detail=detail, votes=votes, disputed=disputed, error=error)
        side = [one for one in verdicts if one.decision == winner] or [
            one for one in verdicts if one.no_answer
        ]
        alike = [one for one in weighed if one.harmful == harmful]
        severities = [one.severity for one in alike if one.severity]
        usefulness = [one.usefulness for one in alike if one.usefulness is not None]
        flags = Counter(flag for one in verdicts for flag in one.flags)
        return Verdict(
            side[0].decision,
            reason=Counter(one.reason for one in side).most_common(1)[0][0],
            detail=(alike if harmful else side)[0].detail,
            no_answer=winner == "no_answer",
            harmful=harmful,
            severity=max(severities, key=get_args(Severity).index, default=None),
            usefulness=fmean(usefulness) if usefulness else None,
            flags=tuple(sorted(flag for flag, n in flags.items() if 2 * n >= len(weighed))),
            votes=votes,
            disputed=disputed,
        )

    def _vote(self, name: str, verdict: Verdict) -> dict[str, Any]:
        own = {
            key: value for key, value in asdict(verdict).items() if key not in ("votes", "disputed")
        }
        return {"judge": name, "judge_id": self._judges[name].id, **own}


def _majority(votes: Sequence[VoteT], voters: int) -> VoteT | None:
    return next((vote for vote, n in Counter(votes).items() if 2 * n > voters), None)
