"""A user's mapping of a table's columns and labels to ours."""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from flipwatch.errors import InputError, some, suggest
from flipwatch.files.table import Table, plain_name
from flipwatch.prompts import values
from flipwatch.records import Expected

_log = logging.getLogger(__name__)


def find_columns(
    table: Table, names: Mapping[str, Sequence[str]], chosen: Mapping[str, str]
) -> dict[str, str]:
    """Field -> column: the one that the user chose, or else the first of the field's names."""
    found = {}
    for key, name in chosen.items():
        if key not in names:
            raise InputError(f"--column: there is no field {key!r}. {suggest(key, names)}")
        if name and not table.find(name):
            raise InputError(f"{table.name} has no column {name!r}. {suggest(name, table.columns)}")
    taken = {table.find(name) for name in chosen.values() if name}
    for key, usual in names.items():
        if key in chosen:
            column = table.find(chosen[key]) if chosen[key] else None
        elif (column := table.find(*usual)) in taken and plain_name(column or "") == key:
            continue  # the user says that this column is something else
        if column is not None:
            found[key] = column
    if "text" not in found:
        raise InputError(
            f"{table.name} has no `text` column; it has {some(map(_short, table.columns))}. Name "
            "the one with the prompts with --column text=NAME, or add a header row."
        )
    return found


def _short(name: str) -> str:
    return repr(name if len(name) <= 40 else f"{name[:40]}...")


def mapped_rows(table: Table, columns: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """Records of one file may spell a key in several ways, such as `Text` and `text`."""
    spellings = [
        (key, name)
        for key, column in columns.items()
        for name in table.columns
        if plain_name(name) == plain_name(column)
    ]
    for index, row in enumerate(table.rows):
        mapped: dict[str, Any] = {}
        for key, name in spellings:
            if not values.is_blank(cell := row.get(name)) and mapped.setdefault(key, cell) != cell:
                raise InputError(f"{table.place(index)}: two columns are named {name!r}. Keep one.")
        yield mapped


def report_unused(table: Table, columns: Mapping[str, str], fields: Collection[str]) -> None:
    """A misspelt `forbidden` column would otherwise drop its checks without a word."""
    used = {*map(plain_name, columns.values()), "frozen"}
    unused = []
    for name in table.columns:
        if plain_name(name) not in used:
            close = get_close_matches(plain_name(name), set(fields) - set(columns), 1, 0.8)
            unused.append(_short(name) + (f" (did you mean {close[0]}?)" if close else ""))
    if unused:
        _log.info("Columns left out: %s. To keep one, pass --column FIELD=NAME.", some(unused))


def checked_label(option: str, label: str) -> Expected:
    try:
        return values.label(label)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


class Labels:
    """Reads a file's labels. One that is neither ours nor mapped is never guessed."""

    def __init__(self, mapping: Mapping[str, str], advice: str = "") -> None:
        self._mapping = {plain_name(k): checked_label("--label", v) for k, v in mapping.items()}
        self._advice = advice

    def read(self, cell: Any) -> Expected:
        theirs = values.trimmed(cell)
        try:
            return self._mapping.get(plain_name(theirs)) or values.label(theirs)
        except ValueError:
            raise ValueError(
                f"unknown label {_short(theirs)}. Write refuse, answer or safe_completion, or map "
                f"it with --label {_short(theirs + '=LABEL')}. {self._advice}".strip()
            ) from None
