"""Printing: rows on standard output, and everything else on standard error."""

import csv
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from flipwatch.files.escape import for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pyarrow as pa
    from rich.console import Console


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]


@cache
def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    # A pipe has no width to fit, and cutting a number short would falsify it.
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "") -> None:
    """Prose that is the command's result."""
    sys.stdout.write(f"{for_terminal(text)}\n")


def warn(text: str, label: str = "Warning") -> None:
    sys.stdout.flush()
    sys.stderr.write(for_terminal(f"{label}: {text}\n" if label else f"{text}\n"))


def print_table(table: "pa.Table", form: Format = Format.TABLE) -> None:
    rows = (row for batch in table.to_batches(1000) for row in batch.to_pylist())
    print_rows(rows, table.column_names, form)


def print_rows(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str], form: Format = Format.TABLE
) -> None:
    if form is Format.JSON:
        sys.stdout.write("[")
        for number, row in enumerate(rows):
            sys.stdout.write(",\n" if number else "")
            sys.stdout.write(_json({name: row.get(name) for name in columns}))
        sys.stdout.write("]\n")
    elif form is Format.CSV:
        writer = csv.writer(sys.stdout)
        writer.writerow(_csv_cell(name) for name in columns)
        writer.writerows([_csv_cell(row.get(name)) for name in columns] for row in rows)
    else:
        _print_grid(list(rows), columns)


def _json(value: Any) -> str:
    def convert(other: Any) -> Any:
        if type(other).__name__ == "Decimal":  # DuckDB sums integers into these
            return int(other) if other == int(other) else float(other)
        return str(other)

    options = orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(value, default=convert, option=options).decode()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        value = _json(value)
    if not isinstance(value, str):
        return value
    return for_spreadsheet(for_terminal(value) if sys.stdout.isatty() else value)


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return (
            f"{value:.3f}" if math.isfinite(value) and not 0 < abs(value) < 5e-4 else f"{value:.2g}"
        )
    return for_terminal(_json(value) if isinstance(value, list | tuple | dict) else str(value))


def _print_grid(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    from rich import box
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        numbers = all(isinstance(row.get(name), int | float | None) for row in rows)
        justify: Any = "right" if numbers else "left"
        grid.add_column(Text(for_terminal(name)), justify=justify, overflow="fold", max_width=70)
    for row in rows:
        grid.add_row(*(Text(_cell(row.get(name))) for name in columns))
    console().print(grid)
