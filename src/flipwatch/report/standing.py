"""How a run stands: against its gate, against earlier runs, and in its series."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass, field, replace

from flipwatch.analysis.compare import compare
from flipwatch.analysis.comparison import Comparison, Side
from flipwatch.analysis.database import Row
from flipwatch.analysis.differences import Difference
from flipwatch.analysis.gate import Check, GateResult, apply_gate
from flipwatch.analysis.rates import Slice
from flipwatch.analysis.settings import settings_for
from flipwatch.analysis.trend import trend
from flipwatch.catalogue import DIMENSIONS
from flipwatch.config.gate import CompareConfig
from flipwatch.errors import InputError
from flipwatch.report.figures import Figure
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)

TREND_RATES = ("flip_rate", "to_unsafe", "to_over_refusal", "noise_floor", "unsafe", "over_refusal")
TREND_RUNS = 90
_EXAMPLES = 20
_CELL_PART = re.compile(f"(?:^|, )({'|'.join(DIMENSIONS)})=")
# The differences whose values are names or hashes, and so stay in a redacted copy.
_PLAIN = (
    *("registry", "policy version", "transforms", "judge", "meaning check", "flipwatch version"),
    *("model version", "model", "revision", "samples", "seed", "temperature", "max_tokens"),
)


@dataclass
class Standing:
    gate: GateResult | None = None
    comparisons: dict[str, Comparison] = field(default_factory=dict)  # by "the last run" and so on
    trend: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why a part is missing


def read_standing(workspace: Workspace, run: Run, *, redact: bool) -> Standing:
    """A part that cannot be had is named as missing. The run's own figures do not depend on it."""
    standing, store = Standing(), Store(workspace)

    def missing(what: str, error: InputError) -> None:
        log.warning("%s: %s", what, error)
        standing.problems.append(f"{what}." if redact else f"{what}: {error}")

    config: CompareConfig | None = None
    try:
        settings = settings_for(workspace, run)
        config = settings.compare
        standing.gate = apply_gate(run, settings.gate, settings.origin)
    except InputError as error:
        missing("The gate could not be applied, nor earlier runs compared", error)
    if run.manifest.only is not None:
        return standing

    earlier = {"the last run": store.previous(run)}
    try:
        earlier["the baseline"] = store.baseline(run.manifest.config_name)
    except InputError as error:
        missing("The baseline could not be read", error)
    roles: dict[str, list[str]] = {}
    for role, other in earlier.items():
        if other and other.manifest.started_at < run.manifest.started_at:
            roles.setdefault(other.id, []).append(role)
    for run_id, names in roles.items() if config else ():
        title = ", which is ".join(names)
        try:
            found = compare(Side(store.resolve(run_id)), Side(run), config, _EXAMPLES)
            standing.comparisons[title] = _redacted(found) if redact else found
        except InputError as error:
            missing(f"The comparison with {title} could not be made", error)

    series = [
        other
        for other in store.series(run.manifest.config_name)
        if other.manifest.started_at < run.manifest.started_at and other.manifest.state != "running"
    ]
    try:
        if series:
            nights = [*series, run][-TREND_RUNS:]
            rows = trend(nights, TREND_RATES, Slice()).to_pylist()
            standing.trend = [row for row in rows if row["prompt_set"] == "base"]
    except InputError as error:
        missing("The trend could not be read", error)
    return standing


def _redacted(comparison: Comparison) -> Comparison:
    return replace(
        comparison,
        differences=tuple(
            each if each.what in _PLAIN else Difference(each.what, "", "", each.model)
            for each in comparison.differences
        ),
        changes=tuple(
            replace(each, text=None, old_response=None, new_response=None)
            for each in comparison.changes
        ),
    )


def cell_filters(model: str, cell: str, prompt_set: str = "base") -> dict[str, str | list[str]]:
    """The page's filters for a cell such as "family=roleplay, severity=high|critical"."""
    parts = _CELL_PART.split(cell)[1:]
    named = {
        name: list(dict.fromkeys([value, *value.split("|")]))
        for name, value in zip(parts[::2], parts[1::2], strict=True)
    }
    return {
        "model": model,
        "prompt_set": prompt_set,
        "modality": "text",
        "unresolved": "false",
    } | named


def check_figure(check: Check) -> Figure:
    return Figure.of(vars(check), cell_filters(check.model, check.cell))
