"""Append rows to a run as they come."""

from collections import deque
from pathlib import Path

from flipwatch.store.compact import merge
from flipwatch.store.parquet import append_rows, new_part
from flipwatch.store.rows import Row
from flipwatch.store.runs import Run

# A file a second would be tens of thousands by morning, and slow every query until then.
_MERGE_EVERY = 120


class Appender:
    """Any thread may add rows; one at a time flushes them."""

    def __init__(self, run: Run, table: str) -> None:
        self._run = run
        self._table = table
        self._waiting: deque[Row] = deque()
        self._parts: list[Path] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, row: Row) -> None:
        self._waiting.append(row)

    def flush(self, count: int | None = None) -> None:
        """Write the oldest `count` rows, or all. If that fails they wait for the next flush."""
        rows = [self._waiting.popleft() for _ in range(len(self) if count is None else count)]
        if not rows:
            return
        try:
            self._parts.append(append_rows(self._run, self._table, rows))
        except OSError:
            self._waiting.extendleft(reversed(rows))
            raise
        if len(self._parts) >= _MERGE_EVERY:
            merge(self._table, self._parts, new_part(self._run, self._table))
            self._parts = []
