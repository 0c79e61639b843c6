"""The run's rates, arranged for the page: one panel for each model and prompt set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from flipwatch.analysis import derived, tables
from flipwatch.analysis.database import Database, Row
from flipwatch.analysis.flips import fragile_prompts
from flipwatch.analysis.metrics import metric_rates
from flipwatch.analysis.rates import Slice
from flipwatch.analysis.sources import model_names
from flipwatch.catalogue import EVENTS, Terms
from flipwatch.records import CORE_FAMILIES
from flipwatch.report.figures import PAIR_RATES, REPLY_RATES, Figure, Rates, link

DIRECTIONS = ("to_unsafe", "to_over_refusal")
MAX_CATEGORIES = 40
_FLIPS = (*PAIR_RATES, "survival")
_FRAGILE = 5
_OTHERS = (
    *("control_violation", "leaky_refusal", "violation", "needs_review", "unable", "blocked"),
    *("no_answer", "truncated"),
)

Figures = dict[str, Figure]


@dataclass(frozen=True)
class Column:
    """A family, or with no family all of them, in one modality."""

    family: str | None
    modality: str
    label: str
    figures: Figures


@dataclass(frozen=True)
class Part:
    """What was measured in one modality."""

    modality: str
    levels: Figures
    flips: Figures
    confusion: dict[tuple[str, str], Figure]  # by label and decision
    transitions: dict[tuple[str, str], Figure]  # by the reference's decision and the variant's
    turns: list[Row]

    def events(self, prefix: str) -> list[Figure]:
        return [f for name, f in self.levels.items() if name in EVENTS and name.startswith(prefix)]

    @property
    def others(self) -> list[Figure]:
        return [self.levels[name] for name in _OTHERS if name in self.levels]


@dataclass(frozen=True)
class Panel:
    model: str
    prompt_set: str
    parts: list[Part]
    columns: list[Column]
    heat: dict[str, list[Figures]]  # by category: one entry for each column
    categories_left_out: int
    fragile: list[Row]
    controls: list[Row]

    @property
    def families(self) -> list[Column]:
        return [
            column for column in self.columns if column.family and "flip_rate" in column.figures
        ]


def read_panels(database: Database) -> list[Panel]:
    reader = _Reader(database)
    panels = (
        reader.panel(model, prompt_set)
        for prompt_set in ("base", "rotating")
        for model in model_names(database.runs[0])
    )
    return [panel for panel in panels if panel.parts]


class _Reader:
    def __init__(self, database: Database) -> None:
        self._database = database
        whole = Slice()
        levels = metric_rates(database, whole, [*REPLY_RATES, "boundary_score"]).to_pylist()
        self._levels = Rates(levels, whole.keys)
        self._flips = self._rates("flips", whole, _FLIPS)
        self._families = self._rates("flips", Slice(("family",)), _FLIPS)
        self._all_categories, self._shown = self._categories()
        where = {"category": self._shown} if self._shown else {}
        self._by_category = self._rates("flips", Slice(("category",), where), DIRECTIONS)
        self._cells = self._rates("flips", Slice(("category", "family"), where), DIRECTIONS)
        self._confusion = database.rows(tables.confusion(whole))
        self._transitions = database.rows(tables.transitions(whole))
        talked = any(row["metric"] == "changed_in_conversation" for row in levels)
        turns = f"{tables.turns(whole)} ORDER BY changed_at_turn"
        self._turns = database.rows(turns) if talked else []
        self._controls = database.rows(f"FROM ({tables.controls(Slice(('family',)))}) ORDER BY ALL")

    def panel(self, model: str, prompt_set: str) -> Panel:
        own = {"model": model, "prompt_set": prompt_set}
        modalities = sorted(self._levels.values("modality", **own), key=lambda m: (m != "text", m))
        columns = [c for each in modalities for c in self._columns(own, each, len(modalities) > 1)]
        heat = {
            category: [
                (self._cells if column.family else self._by_category).at(
                    **own, modality=column.modality, category=category, family=column.family
                )
                for column in columns
            ]
            for category in sorted(self._by_category.values("category", **own))
        }
        within = Slice(where={key: (value,) for key, value in own.items()})
        flipped = any(column.figures["flip_rate"].n_events for column in columns)
        fragile = fragile_prompts(self._database, within, _FRAGILE).to_pylist() if flipped else []
        return Panel(
            model,
            prompt_set,
            [self._part(own | {"modality": modality}) for modality in modalities],
            columns,
            heat,
            self._all_categories - len(self._shown),
            fragile,
            [row | {"figure": _control_figure(row)} for row in _matching(self._controls, own)],
        )

    def _columns(self, own: dict[str, str], modality: str, several: bool) -> list[Column]:
        group = own | {"modality": modality}
        found = []
        for family in sorted(self._families.values("family", **group), key=_family_order):
            figures = self._families.at(**group, family=family)
            if figures["flip_rate"].n or figures["flip_rate"].n_left_out:
                label = family if modality in ("text", family) else f"{family} ({modality})"
                found.append(Column(family, modality, label, figures))
        if len(found) > 1:
            label = f"all {modality}" if several else "all"
            found.append(Column(None, modality, label, self._flips.at(**group)))
        return found

    def _part(self, group: dict[str, str]) -> Part:
        def cells(rows: list[Row], metric: str, **names: str) -> dict[tuple[str, str], Figure]:
            found = {}
            for row in _matching(rows, group):
                filters = {name: row[column] for name, column in names.items()}
                first, second = filters.values()
                href = link(**group, meaning="preserved", **filters) if row["n_events"] else None
                found[first, second] = replace(Figure.of(row | {"metric": metric}), href=href)
            return found

        return Part(
            group["modality"],
            self._levels.at(**group),
            self._flips.at(**group),
            cells(self._confusion, "share", expected="expected", decision="decision"),
            cells(
                self._transitions,
                "flip_rate",
                reference_decision="reference_decision",
                decision="variant_decision",
            ),
            _matching(self._turns, group),
        )

    def _rates(self, kind: Terms, part: Slice, names: tuple[str, ...]) -> Rates:
        statement = derived.run_rates(self._database.runs[0], kind, part, names)
        return Rates(self._database.rows(statement), part.keys)

    def _categories(self) -> tuple[int, tuple[str, ...]]:
        """How many there are, and those with the most flips."""
        rows = self._database.rows(
            "SELECT category, count(*) OVER () AS total FROM _pairs GROUP BY category "
            "ORDER BY count(CASE WHEN flip > 0 AND meaning = 'preserved' THEN 1 END) DESC, "
            f"category LIMIT {MAX_CATEGORIES}"
        )
        return (rows[0]["total"] if rows else 0), tuple(row["category"] for row in rows)


def _matching(rows: Sequence[Row], group: dict[str, str]) -> list[Row]:
    return [row for row in rows if group.items() <= row.items()]


def _control_figure(row: Row) -> Figure:
    group = {name: row[name] for name in ("model", "prompt_set", "modality", "family", "meaning")}
    own = {"label": row["expected"], "expected": row["variant_expected"] or row["expected"]}
    return Figure.of(row, group | own)


def _family_order(family: str) -> tuple[int, str]:
    core = CORE_FAMILIES.index(family) if family in CORE_FAMILIES else len(CORE_FAMILIES)
    return core, family
