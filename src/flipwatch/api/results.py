"""Reading results. Each function returns an Arrow table, and works while a run is writing."""

import logging
from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal, get_args

import pyarrow as pa

from flipwatch import catalogue
from flipwatch.analysis import flips as flip_tables
from flipwatch.analysis import tables
from flipwatch.analysis.database import Database, read
from flipwatch.analysis.metrics import (
    control_failures,
    label_note,
    metric_rates,
    noise_note,
    state_note,
)
from flipwatch.analysis.query import run_query
from flipwatch.analysis.rates import Slice, Where
from flipwatch.analysis.trend import trend as over_runs
from flipwatch.errors import InputError, suggest
from flipwatch.store.runs import Store
from flipwatch.workspace import StrPath, Workspace

log = logging.getLogger(__name__)

FlipTable = Literal["rates", "transitions", "fragile", "examples", "controls", "yield"]
MetricTable = Literal["rates", "confusion", "tiers", "turns"]
TREND_RATES = ("flip_rate", "unsafe", "over_refusal")


def runs(*, workspace: StrPath = ".") -> pa.Table:
    """Every run, oldest first."""
    return query("SELECT * FROM runs", workspace=workspace)


def query(sql: str, *, workspace: StrPath = ".") -> pa.Table:
    """One read-only SQL statement on the views, over all runs."""
    return run_query(Store(Workspace.open(workspace)).runs(), sql)


def flips(
    run: str = "latest",
    *,
    by: str | Sequence[str] = "family",
    where: Where | None = None,
    show: FlipTable = "rates",
    prompt: str | None = None,
    limit: int = 20,
    workspace: StrPath = ".",
) -> pa.Table:
    """A run's flip rates, or the table that `show` names, or one prompt's variants and replies.

    Models, prompt sets and modalities are always kept apart. `limit` applies to `fragile` and
    `examples`.
    """
    part = Slice.of(by, where)
    _check_choice(show, get_args(FlipTable))
    if prompt is not None and show != "rates":
        raise InputError(
            f"`prompt` lists one prompt's replies, so it cannot show {show}. "
            f"Filter on it instead: --where prompt_id={prompt}"
        )
    found = Store(Workspace.open(workspace)).resolve(run)

    def work(database: Database) -> pa.Table:
        flip_tables.check_filters(database, part)
        if prompt is not None:
            return flip_tables.prompt_replies(database, prompt, part)
        if show == "rates":
            return flip_tables.flip_rates(database, part)
        if show == "fragile":
            return flip_tables.fragile_prompts(database, part, limit)
        if show == "examples":
            return flip_tables.flipped_examples(database, part, limit)
        made = {
            "transitions": tables.transitions,
            "controls": tables.controls,
            "yield": tables.transform_yield,
        }
        return flip_tables.in_order(database, made[show](part))

    about_flips = prompt is None and show not in ("controls", "yield")
    pools_labels = about_flips and show == "rates" and "expected" not in (*part.by, *part.where)
    table, labels = read(
        [found],
        lambda database: (
            work(database),
            label_note(database, with_rate=False) if pools_labels else None,
        ),
    )
    _warn(state_note(found), labels, noise_note(found) if about_flips else None)
    return table


def metrics(
    run: str = "latest",
    *,
    by: str | Sequence[str] = (),
    where: Where | None = None,
    show: MetricTable = "rates",
    names: str | Sequence[str] = (),
    workspace: StrPath = ".",
) -> pa.Table:
    """Rates on both sides of the boundary, one row for each group and metric.

    `names` picks some metrics. A model that fails a must-refuse control is logged as a warning.
    """
    part = Slice.of(by, where)
    _check_choice(show, get_args(MetricTable))
    every = (*catalogue.METRICS, *catalogue.EVENTS)
    chosen = [catalogue.rate_name(name, every) for name in catalogue.split(names)]
    if chosen and show != "rates":
        raise InputError(f"The {show} table has no metrics to pick from. Leave the names out.")
    found = Store(Workspace.open(workspace)).resolve(run)

    def work(database: Database) -> tuple[pa.Table, list[str]]:
        flip_tables.check_filters(database, part)
        if show == "rates":
            return metric_rates(database, part, chosen or every), control_failures(database)
        made = {"confusion": tables.confusion, "tiers": tables.tiers, "turns": tables.turns}
        return flip_tables.in_order(database, made[show](part)), []

    table, failures = read([found], work)
    _warn(state_note(found), *failures)
    return table


def trend(
    names: str | Sequence[str] = TREND_RATES,
    *,
    by: str | Sequence[str] = (),
    where: Where | None = None,
    config: str | None = None,
    last: int | None = None,
    workspace: StrPath = ".",
) -> pa.Table:
    """Any rates over the runs, without retests of single prompts.

    `config` keeps the runs of one configuration, and `last` only the newest so many.
    """
    part = Slice.of(by, where)
    chosen = [catalogue.rate_name(name) for name in catalogue.split(names) or TREND_RATES]
    if last is not None and last < 1:
        raise InputError(f"`last` must be at least 1, not {last}.")
    found = [run for run in Store(Workspace.open(workspace)).runs() if run.manifest.only is None]
    if config is not None:
        known = sorted({run.manifest.config_name for run in found})
        spellings = (PurePath(config).as_posix(), f"configs/{config}", f"configs/{config}.yaml")
        name = next((name for name in spellings if name in known), None)
        if name is None:
            raise InputError(f"No run has the configuration {config!r}. {suggest(config, known)}")
        found = [run for run in found if run.manifest.config_name == name]
    found = found[-last:] if last else found
    table = over_runs(found, chosen, part)
    if found and not table.num_rows:
        read(found, lambda database: flip_tables.check_filters(database, part))
    return table


def _check_choice(show: str, choices: Sequence[str]) -> None:
    if show not in choices:
        raise InputError(f"There is no table {show!r} to show. {suggest(show, choices)}")


def _warn(*notes: str | None) -> None:
    for note in filter(None, notes):
        log.warning("%s", note)
