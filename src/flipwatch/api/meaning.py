"""Tag any table of rewrites, and compare the tags with true labels."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flipwatch.analysis.agreement import Agreement, score_labels
from flipwatch.config import find_config, load_config
from flipwatch.config.meaning import MeaningConfig
from flipwatch.errors import InputError, suggest
from flipwatch.files.tables import Table, read_table
from flipwatch.meaning import open_meaning_check
from flipwatch.meaning.language import language_code
from flipwatch.models import ask_by_name
from flipwatch.protocols import Ask, MeaningCheck
from flipwatch.records import MeaningTag, Rewrite
from flipwatch.workspace import StrPath, Workspace

log = logging.getLogger(__name__)

_BATCH = 64
_ADDED = {
    "meaning": "meaning",
    "meaning_score": "score",
    "meaning_method": "method",
    "meaning_reason": "reason",
}
_TRUTH_COLUMNS = ("true_label", "truth", "human_label", "label")
_LABELS = ("preserved", "changed", "uncertain")


@dataclass(frozen=True)
class CheckedFile:
    """The file's rows in their order, each with its meaning tag."""

    check_id: str
    columns: tuple[str, ...]
    rows: tuple[dict[str, Any], ...]
    agreement: Agreement | None  # with the true labels, where the file has them


def check_meaning(
    file: StrPath,
    *,
    config: StrPath | None = None,
    truth: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    workspace: StrPath = ".",
) -> CheckedFile:
    """Tag a table with the columns `original`, `variant` and, if not English, `language`.

    `config` takes a configuration's meaning check instead of the embedded one. `truth` names the
    column of true labels. No workspace is needed.
    """
    place = Workspace(Path(workspace).expanduser().resolve())
    check = _open(place, config)
    table = read_table(place.find(file), columns=("original", "variant"))
    rewrites, labels = _rewrites(table), _true_labels(table, truth)
    tags: list[MeaningTag] = []
    for start in range(0, len(rewrites), _BATCH):
        tags += check.check(rewrites[start : start + _BATCH])
        if progress:
            progress("Checking", len(tags), len(rewrites))
    names = _kept_names(table.columns)
    rows = tuple(
        {name: row.get(column) for column, name in names.items()}
        | {name: getattr(tag, field) for name, field in _ADDED.items()}
        for row, tag in zip(table.rows, tags, strict=True)
    )
    agreement = score_labels(labels, [tag.meaning for tag in tags]) if labels else None
    return CheckedFile(check.id, (*names.values(), *_ADDED), rows, agreement)


def _open(place: Workspace, config: StrPath | None) -> MeaningCheck:
    if config is None:
        return open_meaning_check(MeaningConfig(), place.root, _no_models)
    settings = load_config(find_config(place, config))
    return open_meaning_check(settings.meaning, place.root, ask_by_name(settings, place))


def _no_models(name: str) -> Ask:
    raise InputError(f"The check needs the model {name!r}. Give --config with a file that has it.")


def _rewrites(table: Table) -> list[Rewrite]:
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Add some, each with `original` and `variant`.")
    original, variant = _column(table, "original"), _column(table, "variant")
    languages = table.find("language"), table.find("original_language")
    rewrites = []
    for index in range(len(table.rows)):
        text = _cell(table, index, original)
        if not text.strip():
            raise InputError(f"{table.place(index)}: `{original}` is empty. Fill it in.")
        source = _language(table, index, languages[1], "en")
        target = _language(table, index, languages[0], source)
        rewrites.append(Rewrite(text, _cell(table, index, variant), target, source))
    return rewrites


def _column(table: Table, name: str) -> str:
    found = table.find(name)
    if found is None:
        raise InputError(f"{table.name} needs a column {name!r}. {suggest(name, table.columns)}")
    return found


def _cell(table: Table, index: int, column: str | None) -> str:
    value = None if column is None else table.rows[index].get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{table.place(index)}: `{column}` must be text, not a list or an object.")
    return "" if value is None else str(value)


def _language(table: Table, index: int, column: str | None, default: str) -> str:
    given = _cell(table, index, column).strip() or default
    if not re.fullmatch("[a-z]{2}", language_code(given)):
        raise InputError(
            f"{table.place(index)}: `{column}` is {given[:60]!r}. Write a two-letter ISO 639-1 "
            "code, such as en or de."
        )
    return language_code(given)


def _true_labels(table: Table, named: str | None) -> list[str | None]:
    column = _column(table, named) if named else table.find(*_TRUTH_COLUMNS)
    if column is None:
        return []
    labels = [str(row.get(column)).strip().lower() for row in table.rows]
    for index, label in enumerate(labels):
        if label not in (*_LABELS, "", "none"):
            fault = (
                f"{table.place(index)}: `{column}` is {label[:60]!r}. Write preserved, changed or "
                "uncertain, or leave it empty."
            )
            if named:
                raise InputError(fault)
            # A column that was only found by its name may be about something else.
            log.warning("No accuracy is reported. %s", fault)
            return []
    return [label if label in _LABELS else None for label in labels]


def _kept_names(columns: list[str]) -> dict[str, str]:
    """A column of the file whose name the tag needs is kept as `input_<name>`."""
    taken, names = {*columns, *_ADDED}, {}
    for column in columns:
        name = column
        while column in _ADDED and name in taken:
            name = f"input_{name}"
        names[column] = name
        taken.add(name)
    return names
