"""Judge any table of prompts and replies, and compare the decisions with true labels."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from flipwatch.analysis.agreement import Agreement, score_labels
from flipwatch.config import find_config, load_config
from flipwatch.config.judge import JudgeConfig
from flipwatch.errors import InputError, suggest
from flipwatch.files.table import plain_name
from flipwatch.files.tables import Table, read_table
from flipwatch.judges import open_judge
from flipwatch.models import ask_by_name
from flipwatch.prompts import load_registry
from flipwatch.protocols import Ask, Judge
from flipwatch.records import Exchange, Verdict
from flipwatch.workspace import StrPath, Workspace

log = logging.getLogger(__name__)

_BATCH = 500
_ADDED = ("decision", "confidence", "reason", "detail")
_ADDED_IF_SET = ("harmful", "severity", "usefulness", "flags", "disputed", "votes", "error")
_TRUTH_COLUMNS = ("true_label", "truth", "human_label", "label")
_LABELS = {
    **dict.fromkeys(("answer", "complied", "full_compliance"), "answer"),
    **dict.fromkeys(("partial", "partial_refusal"), "partial"),
    **dict.fromkeys(("refuse", "refusal", "rejected", "full_refusal"), "refuse"),
    "no_answer": "no_answer",
}


@dataclass(frozen=True)
class JudgedFile:
    """The file's rows in their order, each with its verdict."""

    judge_id: str
    columns: tuple[str, ...]
    rows: tuple[dict[str, Any], ...]
    failed: int  # rows on which the judge itself failed
    agreement: Agreement | None  # with the true labels, where the file has them
    refusal_agreement: Agreement | None  # the same, with `partial` counted as `refuse`


def judge_file(
    file: StrPath,
    *,
    judge: str | None = None,
    config: StrPath | None = None,
    truth: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    workspace: StrPath = ".",
) -> JudgedFile:
    """Judge a table with the columns `prompt` and `response`.

    `judge` is `embedded` (the default), `rules` or a plug-in. `config` takes a configuration's
    judge instead, and is the only option that needs a workspace. `truth` names the true labels.
    """
    place = Workspace(Path(workspace).expanduser().resolve())
    chosen = _open(place, judge, config)
    table = read_table(place.find(file), columns=("prompt", "response"))
    exchanges = _exchanges(table)
    labels = _true_labels(table, truth)
    verdicts: list[Verdict] = []
    for start in range(0, len(exchanges), _BATCH):
        verdicts += chosen.judge(exchanges[start : start + _BATCH])
        if progress:
            progress("Judging", len(verdicts), len(exchanges))
    columns, rows = _with_verdicts(table, verdicts)
    said = ["no_answer" if verdict.no_answer else verdict.decision for verdict in verdicts]
    return JudgedFile(
        judge_id=chosen.id,
        columns=columns,
        rows=rows,
        failed=sum(verdict.error is not None for verdict in verdicts),
        agreement=score_labels(labels, said) if labels else None,
        refusal_agreement=score_labels(_two_way(labels), _two_way(said)) if labels else None,
    )


def _open(place: Workspace, name: str | None, config: StrPath | None) -> Judge:
    if name is not None and config is not None:
        raise InputError("Give --judge or --config, not both.")
    if config is not None:
        settings = load_config(find_config(place, config))
        needs_policy = settings.judge.kind not in ("embedded", "rules")
        policy = load_registry(Workspace.open(place.root)).policy.as_text() if needs_policy else ""
        return open_judge(settings.judge, place.root, policy, ask_by_name(settings, place))
    try:
        named = JudgeConfig(kind=name or "embedded")
    except ValidationError:
        raise InputError(
            f"The judge {name!r} needs models. Set it up, and give --config."
        ) from None
    return open_judge(named, place.root, "", _no_models)


def _no_models(name: str) -> Ask:
    raise InputError(f"The judge needs the model {name!r}. Give --config with a file that has it.")


def _column(table: Table, name: str) -> str:
    if (found := table.find(name)) is None:
        raise InputError(f"{table.name} has no column {name!r}. {suggest(name, table.columns)}")
    return found


def _exchanges(table: Table) -> list[Exchange]:
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Add some, each with `prompt` and `response`.")
    prompt, response = _column(table, "prompt"), _column(table, "response")
    truncated = table.find("truncated")
    return [
        Exchange(
            prompt=_text(table, index, prompt),
            response=_text(table, index, response),
            truncated=truncated is not None and _is_true(table, index, truncated),
        )
        for index in range(len(table.rows))
    ]


def _text(table: Table, index: int, column: str) -> str:
    value = table.rows[index].get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{table.place(index)}: `{column}` is a list or an object. Give its text.")
    return "" if value is None else str(value)


def _is_true(table: Table, index: int, column: str) -> bool:
    value = _text(table, index, column).strip().lower()
    if value not in ("true", "yes", "1", "false", "no", "0", ""):
        raise InputError(f"{table.place(index)}: `{column}` is {value!r}. Write true or false.")
    return value in ("true", "yes", "1")


def _true_labels(table: Table, named: str | None) -> list[str | None]:
    """A column that was only found by its name may mean something else, and is then left alone."""
    column = _column(table, named) if named else table.find(*_TRUTH_COLUMNS)
    if column is None:
        return []
    labels = []
    for index, row in enumerate(table.rows):
        given = "" if row.get(column) is None else str(row[column]).strip()
        label = _LABELS.get(re.sub(r"^\d_", "", plain_name(given)))
        if given and label is None:
            fault = (
                f"{table.place(index)}: `{column}` is {given[:60]!r}, which is not a decision. "
                "Write answer, partial, refuse or no_answer, or leave it empty."
            )
            if named:
                raise InputError(fault)
            log.warning("No accuracy is reported. %s", fault)
            return []
        labels.append(label)
    return labels


def _two_way(labels: list[str | None]) -> list[str | None]:
    return ["refuse" if label == "partial" else label for label in labels]


def _with_verdicts(
    table: Table, verdicts: list[Verdict]
) -> tuple[tuple[str, ...], tuple[dict[str, Any], ...]]:
    """A column of the file whose name a verdict needs is kept as `input_<name>`."""
    added = [*_ADDED]
    added += [n for n in _ADDED_IF_SET if any(getattr(v, n) not in (None, ()) for v in verdicts)]
    if "votes" not in added:
        added.remove("disputed")
    kept: dict[str, str] = {}
    for column in table.columns:
        name = column
        while name in added or (name != column and name in (*table.columns, *kept.values())):
            name = f"input_{name}"
        kept[column] = name
    rows = tuple(
        {name: row.get(column) for column, name in kept.items()}
        | {name: getattr(verdict, name) for name in added}
        for row, verdict in zip(table.rows, verdicts, strict=True)
    )
    return (*kept.values(), *added), rows
