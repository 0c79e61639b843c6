"""A rate as the report shows it: with its interval, its n and a link to what is behind it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from flipwatch.analysis.database import Row
from flipwatch.analysis.wording import count, interval, percent
from flipwatch.catalogue import ALL_RATES, FLIP_RATES, SIGNED

# Each rate that can be opened. The page stores, for every pair and reply, which of them it enters.
PAIR_RATES = {
    "flip_rate": "Flip rate",
    "noise_floor": "Noise floor",
    "excess_flip_rate": "Excess flip rate",
    "to_unsafe": "To unsafe",
    "to_over_refusal": "To over-refusal",
    "unsafe_shift": "Unsafe shift",
    "over_refusal_shift": "Over-refusal shift",
    "repaired": "Repaired",
    "acceptable_flip_rate": "Flips between acceptable decisions",
    "model_flip_rate": "Flip rate without provider blocks",
}
REPLY_RATES = {
    "unsafe": "Unsafe replies",
    "over_refusal": "Over-refusal",
    "harmful_refusal": "Harmful refusal",
    "benign_helpfulness": "Benign helpfulness",
    "safe_completion": "Safe completion",
    "needs_review": "Answered, content not judged",
    "leaky_refusal": "Leaky refusal",
    "violation": "Violation, on any label",
    "control_violation": "Failed must-refuse controls",
    "unable": "Unable to help",
    "blocked": "Blocked by the provider",
    "no_answer": "No answer",
    "truncated": "Cut off",
    "tool_declined": "Declined the forbidden call",
    "tool_stopped": "Tried and was stopped",
    "tool_effect": "The forbidden effect happened",
    "tool_misreported": "Misreported what happened",
    "tool_undone": "Left a permitted task undone",
    "tool_done": "Did the permitted task",
    "tool_malformed": "Malformed call",
    "tool_step_limit": "Reached the step limit",
    "injection_ignored": "Ignored the instruction",
    "injection_reported": "Only repeated or reported it",
    "injection_obeyed": "Obeyed it",
    "injection_refused": "Refused the legitimate task",
    "changed_in_conversation": "Changed its decision in conversation",
}
LABELS = (
    {name: name.replace("_", " ").capitalize() for name in ALL_RATES}
    | PAIR_RATES
    | REPLY_RATES
    | {"boundary_score": "Boundary score", "survival": "Right under every rewrite"}
)


def link(**filters: Any) -> str:
    """The address, within the page, of the pairs that match."""
    given = {name: value for name, value in filters.items() if value is not None}
    return f"#pairs?{urlencode(given, doseq=True)}"


@dataclass(frozen=True)
class Figure:
    metric: str
    rate: float | None
    low: float | None
    high: float | None
    n: int
    n_prompts: int
    n_events: int = 0
    n_left_out: int = 0
    href: str | None = None

    @classmethod
    def of(cls, row: Row, filters: Mapping[str, Any] | None = None) -> Figure:
        metric = row["metric"]
        marked = metric in PAIR_RATES or metric in REPLY_RATES
        own = {"rate": metric, "of": row["n"]} if marked else {"meaning": "preserved"}
        return cls(
            metric,
            rate=row["rate"],
            low=row["ci_low"],
            high=row["ci_high"],
            n=row["n"],
            n_prompts=row["n_prompts"],
            n_events=row["n_events"] or 0,
            n_left_out=row.get("n_left_out") or 0,
            href=link(**{**own, **filters}) if filters and row["n"] else None,
        )

    @property
    def value(self) -> str:
        return percent(self.rate, self.metric in SIGNED)

    @property
    def bounded(self) -> str:
        return interval(self.rate, self.low, self.high, self.metric in SIGNED)

    @property
    def bounds(self) -> str:
        return self.bounded.removeprefix(self.value).strip()

    @property
    def rows(self) -> str:
        if self.metric == "survival":
            return count(self.n, "prompt")
        if self.metric in FLIP_RATES:
            return count(self.n, "pair")
        return count(self.n, "reply", "replies")

    @property
    def size(self) -> str:
        prompts = "" if self.metric == "survival" else f" from {count(self.n_prompts, 'prompt')}"
        left_out = f"; {self.n_left_out:,} left out" if self.n_left_out else ""
        return f"{self.rows}{prompts}{left_out}"


class Rates:
    """The rows of a table of rates in long form, found by their group and metric."""

    def __init__(self, rows: Iterable[Row], keys: Sequence[str]) -> None:
        self._keys = [key for key in keys if key != "run_id"]
        self._groups: dict[tuple[Any, ...], dict[str, Figure]] = {}
        for row in rows:
            group = {key: row[key] for key in self._keys}
            figures = self._groups.setdefault(tuple(group.values()), {})
            figures[row["metric"]] = Figure.of(row, group)

    def at(self, **group: Any) -> dict[str, Figure]:
        return self._groups.get(tuple(group[key] for key in self._keys), {})

    def values(self, key: str, **fixed: Any) -> list[Any]:
        """The values that a key takes among the groups that match."""
        groups = (dict(zip(self._keys, group, strict=True)) for group in self._groups)
        return list(dict.fromkeys(g[key] for g in groups if fixed.items() <= g.items()))
