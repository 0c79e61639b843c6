"""Puts a report together, and writes it whole or not at all."""

from html import escape
from pathlib import Path

from flipwatch.analysis.database import read
from flipwatch.analysis.flips import flip_rates
from flipwatch.analysis.rates import Slice
from flipwatch.files.atomic import write_atomic
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace


def write_report(workspace: Workspace, run: Run, out: Path, *, redact: bool = False) -> Path:
    table = read([run], lambda database: flip_rates(database, Slice(("family",))))
    rows = [table.column_names, *(row.values() for row in table.to_pylist())]
    cells = "".join("<tr>" + "".join(f"<td>{escape(str(v))}" for v in row) for row in rows)
    write_atomic(out, f"<!doctype html><meta charset=utf-8><title>flipwatch</title><table>{cells}")
    return out
