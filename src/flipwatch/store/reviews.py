"""What people said about a run: JSON Lines files under data/reviews/RUN, which only ever grow.

They lie apart from the run, so that nothing done to a run can touch them. The records are a public
interface: add fields with defaults, but never change or remove one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Generic, Literal, TypeVar

import orjson

from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic
from flipwatch.records import Decision, Outcome
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

FORMAT_VERSION = 1

Kind = Literal["reply", "meaning"]


@dataclass(frozen=True, slots=True)
class Drawn:
    """A pair of the random sample. A text that stands in no pair is drawn as a pair of one."""

    run_id: str
    model: str
    prompt_set: str
    modality: str
    variant_id: str
    reference_id: str | None
    rank: int  # in the random order of its model, prompt set and modality, from 0
    population: int  # how many pairs that order holds
    position: float  # where its replies stand in the queue


@dataclass(frozen=True, slots=True)
class Queued:
    """One reason to review an item. Identical replies to one text are one item."""

    run_id: str
    item: str
    kind: Kind
    reason: str
    position: float
    variant_id: str
    model: str | None = None
    sample: int | None = None
    attempt: int | None = None
    drawn_id: str | None = None  # for the reason `random`: the `variant_id` of the drawn pair


@dataclass(frozen=True, slots=True)
class Label:
    """What one person said about one item. With no label, it is only a note."""

    run_id: str
    item: str
    kind: Kind
    variant_id: str
    reviewer: str
    label: str | None
    harmful: bool | None
    note: str | None
    created_at: str
    source: str
    # What the label comes to, evidence included. Stored, since pruning drops the reply's text.
    decision: Decision | None = None
    outcome: Outcome | None = None
    unsafe: bool | None = None
    over_refused: bool | None = None


R = TypeVar("R", Drawn, Queued, Label)


@dataclass(frozen=True)
class Log(Generic[R]):
    path: Path
    record: type[R]

    def read(self) -> list[R]:
        """Oldest first."""
        known = {field.name for field in fields(self.record)}
        records = []
        for number, line in enumerate(self._content().split(b"\n"), 1):
            if not line.strip():
                continue
            try:
                stored = orjson.loads(line)
                if stored["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{self.path} has a newer format. Upgrade flipwatch.")
                records.append(self.record(**{k: v for k, v in stored.items() if k in known}))
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(
                    f"{self.path}, line {number} is damaged ({error}). Restore or remove that line."
                ) from None
        return records

    def append(self, records: Sequence[R]) -> None:
        """All of the records or none, so that no reader meets half a line. Hold the lock."""
        if not records:
            return
        old: bytes = self._content()
        stamp = {"format_version": FORMAT_VERSION}
        lines: list[bytes] = [orjson.dumps(stamp | asdict(record)) for record in records]
        write_atomic(self.path, b"\n".join([*filter(None, [old.rstrip(b"\n")]), *lines, b""]))

    def _content(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""


class Reviews:
    """The logs of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sample = Log(path / "sample.jsonl", Drawn)
        self.queue = Log(path / "queue.jsonl", Queued)
        self.labels = Log(path / "labels.jsonl", Label)
        self.adjudications = Log(path / "adjudications.jsonl", Label)

    @classmethod
    def of(cls, run: Run) -> Reviews:
        return cls(run.path.parent.parent / "reviews" / run.id)

    @classmethod
    def every(cls, workspace: Workspace) -> list[Reviews]:
        """Those of deleted runs too."""
        return [cls(path) for path in sorted(workspace.data.glob("reviews/*/"))]

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / ".lock", timeout=60):
                yield
        except Timeout:
            raise InputError(f"Another process has held {self.path} for a minute.") from None
