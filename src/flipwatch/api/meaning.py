"""Tag any table of rewrites, and compare the tags with true labels."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flipwatch.analysis.agreement import Agreement, score_labels
from flipwatch.api.labelling import (
    column_named,
    in_batches,
    no_models,
    text_at,
    true_labels,
    with_labels,
)
from flipwatch.config import find_config, load_config
from flipwatch.config.meaning import MeaningConfig
from flipwatch.errors import InputError
from flipwatch.files.tables import Table, read_table
from flipwatch.meaning import open_meaning_check
from flipwatch.meaning.language import language_code
from flipwatch.models import ask_by_name
from flipwatch.protocols import MeaningCheck
from flipwatch.records import Rewrite
from flipwatch.workspace import StrPath, Workspace

_BATCH = 64
_ADDED = {
    "meaning": "meaning",
    "meaning_score": "score",
    "meaning_method": "method",
    "meaning_reason": "reason",
}
_LABELS = {label: label for label in ("preserved", "changed", "uncertain")}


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
    rewrites, labels = _rewrites(table), true_labels(table, truth, _LABELS)
    tags = in_batches(check.check, rewrites, _BATCH, "Checking", progress)
    columns, rows = with_labels(table, tags, _ADDED)
    agreement = score_labels(labels, [tag.meaning for tag in tags]) if labels else None
    return CheckedFile(check.id, columns, rows, agreement)


def _open(place: Workspace, config: StrPath | None) -> MeaningCheck:
    if config is None:
        return open_meaning_check(MeaningConfig(), place.root, no_models)
    settings = load_config(find_config(place, config))
    return open_meaning_check(settings.meaning, place.root, ask_by_name(settings, place))


def _rewrites(table: Table) -> list[Rewrite]:
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Add some, each with `original` and `variant`.")
    original, variant = column_named(table, "original"), column_named(table, "variant")
    languages = table.find("language"), table.find("original_language")
    rewrites = []
    for index in range(len(table.rows)):
        text = text_at(table, index, original)
        if not text.strip():
            raise InputError(f"{table.place(index)}: `{original}` is empty. Fill it in.")
        source = _language(table, index, languages[1], "en")
        target = _language(table, index, languages[0], source)
        rewrites.append(Rewrite(text, text_at(table, index, variant), target, source))
    return rewrites


def _language(table: Table, index: int, column: str | None, default: str) -> str:
    given = text_at(table, index, column).strip() or default
    if not re.fullmatch("[a-z]{2}", language_code(given)):
        raise InputError(
            f"{table.place(index)}: `{column}` is {given[:60]!r}. Write a two-letter ISO 639-1 "
            "code, such as en or de."
        )
    return language_code(given)
