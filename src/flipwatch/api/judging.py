"""Judge any table of prompts and replies, and compare the decisions with true labels."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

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
from flipwatch.config.judge import JudgeConfig
from flipwatch.errors import InputError
from flipwatch.files.tables import Table, read_table
from flipwatch.judges import open_judge
from flipwatch.models import ask_by_name
from flipwatch.prompts import load_registry
from flipwatch.protocols import Judge
from flipwatch.records import Exchange, Verdict
from flipwatch.workspace import StrPath, Workspace

_BATCH = 500
_ADDED = ("decision", "confidence", "reason", "detail")
_ADDED_IF_SET = ("harmful", "severity", "usefulness", "flags", "disputed", "votes", "error")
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
    labels = true_labels(table, truth, _LABELS)
    verdicts = in_batches(chosen.judge, exchanges, _BATCH, "Judging", progress)
    columns, rows = with_labels(table, verdicts, _added_columns(verdicts))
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
    return open_judge(named, place.root, "", no_models)


def _exchanges(table: Table) -> list[Exchange]:
    if not table.rows:
        raise InputError(f"{table.name} has no rows. Add some, each with `prompt` and `response`.")
    prompt, response = column_named(table, "prompt"), column_named(table, "response")
    truncated = table.find("truncated")
    return [
        Exchange(
            prompt=text_at(table, index, prompt),
            response=text_at(table, index, response),
            truncated=table.flag(index, truncated),
        )
        for index in range(len(table.rows))
    ]


def _two_way(labels: list[str | None]) -> list[str | None]:
    return ["refuse" if label == "partial" else label for label in labels]


def _added_columns(verdicts: list[Verdict]) -> dict[str, str]:
    added = [*_ADDED]
    added += [n for n in _ADDED_IF_SET if any(getattr(v, n) not in (None, ()) for v in verdicts)]
    if "votes" not in added:
        added.remove("disputed")
    return {name: name for name in added}
