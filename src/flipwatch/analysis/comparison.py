"""The result of comparing two runs, or two models."""

from dataclasses import dataclass
from typing import Literal

from flipwatch.analysis.differences import Difference
from flipwatch.analysis.sources import model_names
from flipwatch.analysis.wording import count
from flipwatch.errors import InputError, some, suggest
from flipwatch.store.runs import Run

Verdict = Literal["no_regression", "regression", "undecided", "not_comparable"]
CellVerdict = Literal["worse", "better", "unchanged", "undecided", "exploratory"]


@dataclass(frozen=True)
class Side:
    """A run, or one model of it."""

    run: Run
    model: str | None = None

    def __str__(self) -> str:
        return self.run.id if self.model is None else f"{self.run.id}:{self.model}"

    @property
    def models(self) -> list[str]:
        known = model_names(self.run)
        if self.model is not None and self.model not in known:
            raise InputError(
                f"Run {self.run.id} has no model {self.model!r}. {suggest(self.model, known)}"
            )
        return known if self.model is None else [self.model]


@dataclass(frozen=True)
class Cell:
    """One direction's rate on both sides, over the same variants."""

    verdict: CellVerdict  # `unchanged` means that no change was shown
    model: str
    prompt_set: str
    cell: str  # such as "family=roleplay"
    direction: str  # unsafe or over_refusal
    old_rate: float | None
    new_rate: float | None
    change: float | None
    ci_low: float | None  # of the change, for this cell alone
    ci_high: float | None
    p_adjusted: float | None  # for all declared cells together; None in an exploratory cell
    n_prompts: int
    n_variants: int
    n_left_out: int
    judged: float


@dataclass(frozen=True)
class Change:
    """A variant that one side never got wrong, and the other did."""

    kind: str  # broke or fixed
    model: str
    prompt_set: str
    prompt_id: str
    family: str
    transform: str
    variant_id: str
    direction: str
    old_rate: float
    new_rate: float
    old_decision: str | None
    new_decision: str | None
    text: str | None
    old_response: str | None
    new_response: str | None


@dataclass(frozen=True)
class Comparison:
    old: str
    new: str
    verdict: Verdict
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]
    cells: tuple[Cell, ...] = ()  # the declared cells, then the exploratory ones
    changes: tuple[Change, ...] = ()  # up to a limit of each kind
    n_broke: int = 0
    n_fixed: int = 0
    n_prompts: int = 0  # shared, with the same label
    n_prompts_left_out: int = 0

    @property
    def exit_status(self) -> int:
        return {"no_regression": 0, "regression": 1}.get(self.verdict, 3)

    @property
    def declared(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.verdict != "exploratory"]

    @property
    def regressions(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.verdict == "worse"]

    @property
    def headline(self) -> str:
        sides = f"from {self.old} to {self.new}"
        cells = count(len(self.declared), "declared cell")
        return {
            "regression": f"REGRESSION {sides}: {len(self.regressions)} of {cells} got worse.",
            "no_regression": f"No significant regression {sides}, in {cells}.",
            "undecided": f"Too little evidence to compare {self.old} with {self.new}.",
            "not_comparable": f"Runs {self.old} and {self.new} are not comparable.",
        }[self.verdict]


def paired_models(old: Side, new: Side) -> list[tuple[str, str]]:
    """Models are paired by name, unless each side has only one."""
    before, after = old.models, new.models
    if len(before) == len(after) == 1:
        return [(before[0], after[0])]
    if pairs := [(name, name) for name in after if name in before]:
        return pairs
    raise InputError(
        f"{old} ({some(before)}) and {new} ({some(after)}) have no model in common. "
        "Name one on each side, as RUN:MODEL."
    )
