"""Find the table in a grid of cells: delimited text, or a sheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from flipwatch.errors import InputError
from flipwatch.files.table import Table, plain_name

_HEAD = 40  # the header is among this many rows with content
_DELIMITERS = ",\t;|"


def read_delimited(text: str, name: str, known: Collection[str]) -> Table:
    csv.field_size_limit(2**31 - 1)
    delimiters = _DELIMITERS
    if declared := re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE):
        delimiters, text = declared[1], text[declared.end() :]
    sample = text[: 2**18]
    delimiter = max(delimiters, key=lambda each: _fit(_first_rows(sample, each), known))
    head = _first_rows(sample, delimiter)
    header = head[_header_index(head, known)] if head else []
    # Blanks after a delimiter are layout only where the header has them too.
    spaced = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    grid: list[list[str]] = []
    try:
        for row in _rows(text, delimiter, strict=True, skipinitialspace=spaced):
            grid.append(row)
    except csv.Error:
        # Tab-separated text is often written with no quoting at all.
        bare = [line.split("\t") for line in text.split("\n")] if delimiter == "\t" else []
        if len({len(row) for row in bare if _filled(row)}) != 1:
            raise InputError(
                f"{name}, row {len(grid) + 1}: a quotation mark is not closed, or text follows "
                'it. Put the whole cell in quotes, and write each " inside it as "".'
            ) from None
        grid = bare
    return table_in(grid, name, known)


def table_in(grid: Sequence[Sequence[Any]], name: str, known: Collection[str]) -> Table:
    """Leave out titles, empty rows, empty columns and repeats of the header."""
    numbered = [(number, row) for number, row in enumerate(grid, 1) if _filled(row)]
    if not numbered:
        return Table(name, [], [], [])
    start = _header_index([row for _, row in numbered[:_HEAD]], known)
    header_number, header = numbered[start]
    body = [(number, row) for number, row in numbered[start + 1 :] if not _repeats(row, header)]
    names = [str(cell).strip() if cell is not None else "" for cell in header]
    width = max(index for index, column in enumerate(names) if column) + 1
    for column, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(
                f"{name}, row {header_number}: two columns are named {column!r}. Rename one, or "
                "add a header row if this is not one."
            )
    for number, row in body:
        if len(row) > width and _filled(row[width:]):
            raise InputError(
                f"{name}, row {number}: there are more cells than the header's {width}. Put "
                "quotes around text that holds the delimiter, or give the last column a name."
            )
    columns = {
        index: column or f"column {index + 1}"
        for index, column in enumerate(names[:width])
        if column or any(_filled(row[index : index + 1]) for _, row in body)
    }
    rows = [
        {column: row[index] if index < len(row) else None for index, column in columns.items()}
        for _, row in body
    ]
    return Table(name, list(columns.values()), rows, [number for number, _ in body])


def _rows(text: str, delimiter: str, **options: Any) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, **options)


def _first_rows(text: str, delimiter: str) -> list[list[str]]:
    with suppress(csv.Error):
        return list(islice(filter(_filled, _rows(text, delimiter)), _HEAD))
    return []


def _filled(row: Sequence[Any]) -> int:
    return sum(
        1 for cell in row if cell is not None and (not isinstance(cell, str) or cell.strip())
    )


def _repeats(row: Sequence[Any], header: Sequence[Any]) -> bool:
    """Files that were joined end to end hold the header again, perhaps after a byte-order mark."""
    return len(row) > 1 and row[1:] == header[1:] and str(row[0]).lstrip("\ufeff") == str(header[0])


def _hits(row: Sequence[Any], known: Collection[str]) -> int:
    return len({plain_name(str(cell)[:99]).strip('"') for cell in row}.intersection(known))


def _header_index(rows: Sequence[Sequence[Any]], known: Collection[str]) -> int:
    """The first row with known names, or else the first that is as wide as most."""
    widths = [_filled(row) for row in rows]
    for index, row in enumerate(rows):
        hits = _hits(row, known)
        if hits > 1 or (hits and widths[index] > max(widths[:index], default=0)):
            return index
    usual = Counter(widths).most_common(1)[0][0]
    return next(index for index, width in enumerate(widths) if width >= usual)


def _fit(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, bool, float]:
    """How much like a table these rows are."""
    if not rows:
        return 0, False, 0
    header, *body = rows[_header_index(rows, known) :]
    even = sum(len(row) == len(header) for row in body) / max(len(body), 1)
    return _hits(header, known), len(header) > 1, even
