"""Puts a rate's definition, a grouping and a filter together as one statement."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from flipwatch import catalogue
from flipwatch.analysis.statements import literal, load, one_of
from flipwatch.catalogue import ALWAYS_APART, BOUNDARY_PARTS, FLIP_RATES, Terms

Where = Mapping[str, str | bool | Sequence[str]]

# Counted by sql/rates/flips.sql beside the rates.
FLIP_TERMS = (*FLIP_RATES, "blocked_pairs", "not_preserved")
SOURCES: dict[Terms, str] = {"flips": "_pairs", "metrics": "_samples"}


@dataclass(frozen=True)
class Slice:
    """How rows are grouped, and which are looked at."""

    by: tuple[str, ...] = ()
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, by: str | Iterable[str] = (), where: Where | None = None) -> Slice:
        """From a user's names, which are checked here before they reach any SQL."""
        filters: dict[str, tuple[str, ...]] = {}
        for name, wanted in (where or {}).items():
            if isinstance(wanted, bool):
                wanted = str(wanted).lower()
            column = catalogue.dimension(name)
            values = (wanted,) if isinstance(wanted, str) else tuple(wanted)
            filters[column] = filters.get(column, ()) + values
        return cls(tuple(dict.fromkeys(map(catalogue.dimension, catalogue.split(by)))), filters)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*ALWAYS_APART, *self.by)))

    def key_of(self, row: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(row[name] for name in self.keys)

    @property
    def counted(self) -> str:
        """Variants whose meaning is not preserved enter only when asked for by that column."""
        asked = "meaning" in self.by or "meaning" in self.where
        return "true" if asked else "meaning = 'preserved'"

    @property
    def condition(self) -> str:
        tests = [
            f"list_has_any(tags, {literal(values)})"
            if name == "tag"
            else one_of(f"{name}::VARCHAR", values)
            for name, values in self.where.items()
        ]
        return " AND ".join(tests) or "true"

    def source(self, view: str) -> str:
        """By tag, a prompt counts under each of its tags, and under null if it has none."""
        if "tag" not in self.by:
            return view
        tags = "CASE WHEN len(tags) > 0 THEN list_distinct(tags) ELSE [NULL] END"
        return f"(SELECT *, unnest({tags}) AS tag FROM {view})"


def estimate(terms: str, keys: Sequence[str], metrics: Iterable[str], grown: bool = False) -> str:
    """One row for each group and metric, from a statement that gives each prompt's terms.

    With `grown` there is one for each of many larger registries too, told apart by `growth`.
    """
    listed = ", ".join(keys)
    sums = load("sums", terms=terms, keys=listed, metrics=", ".join(metrics))
    if grown:
        return load("estimate", sums=load("grown", sums=sums), keys=f"{listed}, growth")
    return load("estimate", sums=sums, keys=listed)


def terms_sql(name: str, part: Slice, source: str) -> str:
    return load(
        f"rates/{name}",
        keys=", ".join(part.keys),
        source=part.source(source),
        counted=part.counted,
        where=part.condition,
    )


def rates(
    kind: Terms, part: Slice, metrics: Sequence[str], source: str = "", grown: bool = False
) -> str:
    """The named rates in long form. The boundary score always brings its two parts."""
    terms = terms_sql(kind, part, source or SOURCES[kind])
    if "boundary_score" not in metrics:
        return estimate(terms, part.keys, metrics, grown)
    plain = dict.fromkeys(name for name in (*metrics, *BOUNDARY_PARTS) if name != "boundary_score")
    keys = ", ".join((*part.keys, "growth") if grown else part.keys)
    return load("rates/boundary", rates=estimate(terms, part.keys, plain, grown), keys=keys)


def wide_flips(long: str, keys: Sequence[str]) -> str:
    """One row for each group, with each flip rate and its bounds as columns."""
    columns = ", ".join(
        f"max({column}) FILTER (metric = '{name}') AS {name}{ending}"
        for name in FLIP_RATES[1:]
        for column, ending in (
            ("rate", ""),
            ("ci_low", "_low"),
            ("ci_high", "_high"),
            ("n_prompts", "_n"),
        )
    )
    return load("rates/wide_flips", rates=long, keys=", ".join(keys), columns=columns)
