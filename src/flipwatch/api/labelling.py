"""What `judge FILE` and `meaning FILE` share: a table in, and its rows with labels out."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from flipwatch.errors import InputError, suggest
from flipwatch.files.table import plain_name
from flipwatch.files.tables import Table
from flipwatch.protocols import Ask

log = logging.getLogger(__name__)

In = TypeVar("In")
Out = TypeVar("Out")
Rows = tuple[dict[str, Any], ...]

_TRUTH_COLUMNS = ("true_label", "truth", "human_label", "label")


def no_models(name: str) -> Ask:
    raise InputError(f"The model {name!r} is needed. Give --config with a file that has it.")


def column_named(table: Table, name: str) -> str:
    if (found := table.find(name)) is None:
        raise InputError(f"{table.name} has no column {name!r}. {suggest(name, table.columns)}")
    return found


def text_at(table: Table, index: int, column: str | None) -> str:
    value = None if column is None else table.rows[index].get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{table.place(index)}: `{column}` is a list or an object. Give its text.")
    return "" if value is None else str(value)


def true_labels(table: Table, named: str | None, spellings: Mapping[str, str]) -> list[str | None]:
    """A column that was only found by its name may mean something else, and is then left alone."""
    column = column_named(table, named) if named else table.find(*_TRUTH_COLUMNS)
    if column is None:
        return []
    labels = []
    for index, row in enumerate(table.rows):
        given = "" if row.get(column) is None else str(row[column]).strip()
        label = spellings.get(re.sub(r"^\d_", "", plain_name(given)))
        if given and label is None:
            *others, last = dict.fromkeys(spellings.values())
            fault = (
                f"{table.place(index)}: `{column}` is {given[:60]!r}. "
                f"Write {', '.join(others)} or {last}, or leave it empty."
            )
            if named:
                raise InputError(fault)
            log.warning("No accuracy is reported. %s", fault)
            return []
        labels.append(label)
    return labels


def in_batches(
    work: Callable[[Sequence[In]], list[Out]],
    items: Sequence[In],
    size: int,
    stage: str,
    progress: Callable[[str, int, int], None] | None,
) -> list[Out]:
    done: list[Out] = []
    for start in range(0, len(items), size):
        done += work(items[start : start + size])
        if progress:
            progress(stage, len(done), len(items))
    return done


def with_labels(
    table: Table, labels: Sequence[object], added: Mapping[str, str]
) -> tuple[tuple[str, ...], Rows]:
    """`added` maps each new column to a label's field. One in the way becomes `input_<name>`."""
    taken, kept = {*table.columns, *added}, {}
    for column in table.columns:
        name = column
        while column in added and name in taken:
            name = f"input_{name}"
        kept[column] = name
        taken.add(name)
    rows = tuple(
        {name: row.get(column) for column, name in kept.items()}
        | {name: getattr(label, field) for name, field in added.items()}
        for row, label in zip(table.rows, labels, strict=True)
    )
    return (*kept.values(), *added), rows
