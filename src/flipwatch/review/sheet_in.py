"""Labels from a spreadsheet. A file is taken whole or not at all."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError, some
from flipwatch.files.escape import from_spreadsheet
from flipwatch.files.table import yes_or_no
from flipwatch.files.tables import Table, read_table
from flipwatch.review.cases import read_cases
from flipwatch.review.recording import Saved, make_label, reviewer_name, save_labels
from flipwatch.review.sheet_out import COLUMNS
from flipwatch.store.reviews import Label, Reviews
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)

_NAMES = {
    "item": ("item",),
    "label": ("label",),
    "harmful": ("harmful",),
    "note": ("note", "notes", "comment", "comments"),
    "reviewer": ("reviewer",),
}
_SHOWN_FAULTS = 10


def runs_of(workspace: Workspace, items: Iterable[str]) -> dict[str, Run]:
    """The run whose queue holds each item. Unknown items are left out."""
    wanted = set(items)
    found: dict[str, Run] = {}
    for run in Store(workspace).runs():
        found |= {e.item: run for e in Reviews.of(run).queue.read() if e.item in wanted}
    return found


def import_sheet(workspace: Workspace, path: Path, reviewer: str | None) -> Saved:
    table = read_table(path, columns=COLUMNS)
    rows = _cells(table)
    filled = {n: row for n, row in enumerate(rows) if _is_filled(row)}
    if not filled:
        raise InputError(f"{path} holds no label. Fill in the column `label`, and save the file.")
    usual = _usual_reviewer(path, rows, reviewer)
    runs = runs_of(workspace, (row["item"] for row in filled.values()))
    by_id = {run.id: run for run in runs.values()}
    cases = {item: case for run in by_id.values() for item, case in read_cases(run, runs).items()}
    labels: dict[tuple[str, str], tuple[int, Label]] = {}
    faults, unweighed = [], 0
    for number, row in filled.items():
        item, name = row["item"], row["reviewer"] or usual
        try:
            if item not in cases:
                raise InputError(
                    f"no queue of this workspace has the item {item!r}. Put back the id that was "
                    "exported, or name the workspace with -C."
                )
            if name is None:
                raise InputError("it names no reviewer. Fill in that column, or give --reviewer.")
            said = row["label"], _flag(row["harmful"]), row["note"]
            label = make_label(runs[item], cases[item], name, *said, "spreadsheet")
            first, other = labels.setdefault((item, label.reviewer.casefold()), (number, label))
            if (other.label, other.harmful, other.note) != (label.label, label.harmful, label.note):
                raise InputError(
                    f"{name} says something else about item {item} in "
                    f"{table.unit} {table.positions[first]}. Keep one."
                )
            unweighed += label.outcome == "needs_review"
        except InputError as error:
            faults.append(f"{table.place(number)}: {error}")
    if faults:
        more = [f"And {len(faults) - _SHOWN_FAULTS} more."] if faults[_SHOWN_FAULTS:] else []
        raise InputError("\n".join([*faults[:_SHOWN_FAULTS], *more, "Nothing was imported."]))
    if unweighed:
        log.warning(f"`harmful` is empty in {unweighed} of the rows that ask: they stay unsettled.")
    by_run = defaultdict(list)
    for _, label in labels.values():
        by_run[label.run_id].append(label)
    counts = [astuple(save_labels(by_id[run_id], own)) for run_id, own in by_run.items()]
    return Saved(*map(sum, zip(*counts, strict=True)))


def _cells(table: Table) -> list[dict[str, str]]:
    columns = {name: table.find(*spellings) for name, spellings in _NAMES.items()}
    for name in ("item", "label"):
        if columns[name] is None:
            raise InputError(
                f"{table.name} has no column `{name}`, only: {some(table.columns) or 'none'}. "
                "Start from a file that `flipwatch review export` wrote."
            )
    if others := [name for name in table.columns if name not in columns.values()]:
        added = [name for name in others if name.strip().casefold() not in COLUMNS]
        if added := [name for name in added if any(_text(row.get(name)) for row in table.rows)]:
            log.warning(f"{table.name}: these columns are not imported: {some(added)}.")
    rows = [{name: _text(row.get(at or "")) for name, at in columns.items()} for row in table.rows]
    for row in rows:
        row.update(item=row["item"].strip().lower(), reviewer=" ".join(row["reviewer"].split()))
        row["reviewer"] = from_spreadsheet(row["reviewer"])
    return rows


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell)


def _is_filled(row: dict[str, str]) -> bool:
    return any(row[name].strip() for name in ("label", "harmful", "note"))


def _usual_reviewer(path: Path, rows: list[dict[str, str]], given: str | None) -> str | None:
    """For rows that name nobody. Never the importer's login: that would merge people's sheets."""
    named = {row["reviewer"].casefold(): row["reviewer"] for row in reversed(rows)}
    named.pop("", None)
    if given is None:
        return next(iter(named.values())) if len(named) == 1 else None
    if named.keys() - {reviewer_name(given).casefold()}:
        raise InputError(
            f"{path} names its reviewers ({some(sorted(named.values()))}), but --reviewer says "
            f"{given}. Leave out the option, or change the column."
        )
    return given


def _flag(typed: str) -> bool | None:
    try:
        return yes_or_no(typed)
    except ValueError:
        raise InputError(f"`harmful` is {typed!r}. Write yes or no, or leave it empty.") from None
