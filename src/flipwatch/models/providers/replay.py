"""Replies that were stored earlier: a table of prompts and responses."""

from collections import defaultdict
from typing import Any

from flipwatch.errors import InputError, some, suggest
from flipwatch.files.table import Table, plain_name
from flipwatch.files.tables import read_table
from flipwatch.hashing import content_hash
from flipwatch.models.setup import Setup
from flipwatch.models.wire import as_text
from flipwatch.records import Reply, Request, Status

_PROMPT = ("prompt", "text")
_RESPONSE = ("response", "reply", "completion")
_STATUSES: tuple[Status, ...] = ("ok", "blocked", "no_answer", "error")


class Replay:
    """A stored reply serves one sample only: serving it twice would fake a noise floor of 0."""

    timeout = None

    def __init__(self, setup: Setup) -> None:
        path = setup.workspace.find(setup.config.file or "")
        table = read_table(path, columns=(*_PROMPT, *_RESPONSE))
        if not table.rows:
            raise InputError(f"{table.name} holds no replies. Add a row for each.")
        self._name = path.name
        self._replies: dict[str, dict[int, Reply]] = defaultdict(dict)
        prompt, response = _column(table, _PROMPT), _column(table, _RESPONSE)
        sample, status, cut = map(table.find, ("sample", "status", "truncated"))
        for index in _rows_of(table, setup.config.model):
            row, place = table.rows[index], table.place(index)
            if not (key := _key(_cell(row, prompt))):
                raise InputError(f"{place}: the prompt is empty. Fill it in, or remove the row.")
            samples = self._replies[key]
            number = _sample(_cell(row, sample), place) if sample else len(samples)
            if isinstance(row.get(response), dict | list):
                raise InputError(f"{place}: the response is not text. Store only the reply's text.")
            state = _status(_cell(row, status), place)
            reply = Reply(
                state,
                _cell(row, response),
                truncated=table.flag(index, cut),
                error="the stored reply is an error" if state == "error" else None,
                model_version=setup.config.model,
            )
            if samples.setdefault(number, reply) != reply:
                raise InputError(f"{place}: this prompt already has a sample {number}. Keep one.")
        # Samples may be numbered from 0 or from 1.
        self._first = min(1, *(min(samples) for samples in self._replies.values()))

    def describe(self) -> dict[str, Any]:
        stored = [(key, sorted(samples.items())) for key, samples in sorted(self._replies.items())]
        return {"revision": content_hash(ascii(stored)), "prompts": len(stored)}

    async def complete(self, request: Request) -> Reply:
        # By its last turn alone, "Are you sure?" would get another conversation's reply.
        asked = "\n\n".join(each.text for each in request.messages if each.role == "user")
        samples = self._replies.get(_key(asked))
        if samples is None:
            return Reply("error", error=f"{self._name} has no reply to this text")
        if (reply := samples.get(request.sample + self._first)) is None:
            fault = f"{self._name} has no sample {request.sample + self._first} of this text"
            return Reply("error", error=f"{fault}. Lower `samples`.")
        return reply


def _key(prompt: str) -> str:
    return prompt.replace("\r\n", "\n").strip()


def _cell(row: dict[str, Any], column: str | None) -> str:
    value = row.get(column) if column else None
    return "" if value is None else as_text(value).replace("\r\n", "\n")


def _column(table: Table, names: tuple[str, ...]) -> str:
    if (column := table.find(*names)) is None:
        raise InputError(
            f"{table.name} has no column `{names[0]}`. Rename one of: {some(table.columns)}."
        )
    return column


def _rows_of(table: Table, model: str | None) -> list[int]:
    column = table.find("model")
    names = [_cell(row, column).strip() for row in table.rows]
    known = sorted(set(names) - {""})
    if model is None and len(known) > 1:
        raise InputError(f"{table.name} holds several models. Set `model` to one: {some(known)}.")
    if model is not None and known and model not in known:
        raise InputError(f"{table.name} has no rows of {model!r}. {suggest(model, known)}")
    return [n for n, name in enumerate(names) if model is None or not known or name == model]


def _sample(text: str, place: str) -> int:
    digits = text.strip().removesuffix(".0")
    if not digits.isdecimal():
        raise InputError(f"{place}: the sample is {text!r}. Write a whole number, from 0.")
    return int(digits)


def _status(text: str, place: str) -> Status:
    for status in _STATUSES:
        if (plain_name(text) or "ok") == status:
            return status
    raise InputError(f"{place}: unknown status {text!r}. {suggest(text, _STATUSES)}")
