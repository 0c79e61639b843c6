"""What a run has stored so far, read from its own files: the basis of resuming."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from flipwatch.store.parquet import read_batches
from flipwatch.store.runs import Run

Key = tuple[str, int]  # variant id and sample


@dataclass(slots=True)
class Spent:
    calls: int = 0
    cost: float = 0


@dataclass
class Ledger:
    """One model's rows."""

    attempts: dict[Key, int] = field(default_factory=dict)  # of the reply that counts
    errors: set[Key] = field(default_factory=set)
    # By variant id in the run's current attempt, and under None in all the earlier ones.
    spent: defaultdict[str | None, Spent] = field(default_factory=lambda: defaultdict(Spent))

    def is_done(self, key: Key, attempt: int) -> bool:
        """An error is tried again by the next attempt, but not by the one that met it."""
        return key in self.attempts and (key not in self.errors or self.attempts[key] == attempt)


def read_ledger(run: Run, model: str) -> Ledger:
    while True:
        try:
            return _read_ledger(run, model)
        except FileNotFoundError:  # another shard merged its files meanwhile
            continue


def _read_ledger(run: Run, model: str) -> Ledger:
    ledger = Ledger()
    columns = ("variant_id", "sample", "attempt", "status", "calls", "cost")
    for variant_id, sample, attempt, status, calls, cost in _scan(run, "replies", model, columns):
        key = (variant_id, sample)
        latest = ledger.attempts.get(key, 0)
        if attempt == latest:
            continue
        spent = ledger.spent[variant_id if attempt == run.manifest.attempt else None]
        spent.calls += calls
        spent.cost += cost or 0
        if attempt > latest:
            ledger.attempts[key] = attempt
            (ledger.errors.add if status == "error" else ledger.errors.discard)(key)
    return ledger


def unjudged(
    run: Run, model: str, ledger: Ledger, judge_id: str, failed_before: int
) -> dict[Key, int]:
    """The replies that count and lack this judge's verdict, with their attempts.

    A failure of the judge is no verdict on a reply from an attempt before `failed_before`.
    """
    pending = dict(ledger.attempts)
    columns = ("variant_id", "sample", "attempt", "judge_id", "judge_error")
    for variant_id, sample, attempt, judge, error in _scan(run, "verdicts", model, columns):
        key = (variant_id, sample)
        failed = error is not None and attempt < failed_before
        if judge == judge_id and pending.get(key) == attempt and not failed:
            del pending[key]
    return pending


def _scan(run: Run, table: str, model: str, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    for batch in read_batches(run.files(table), ("model", *columns)):
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            if row[0] == model:
                yield row[1:]
