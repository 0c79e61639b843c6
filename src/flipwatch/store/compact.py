"""Merge a table's small files. A reader sees every row at every moment, at worst twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from flipwatch.store.parquet import read_batches, write_batches
from flipwatch.store.runs import COMPACT, Run
from flipwatch.store.schemas import KEYS, SCHEMAS


def compact(run: Run) -> None:
    """Leave one file in each table. The caller holds the run's lock."""
    for table in KEYS:
        files = run.files(table)
        if any(path.name != COMPACT for path in files):
            merge(table, files, run.path / table / COMPACT)
    for scratch in run.path.glob("*/.*.tmp"):  # left by a process that was killed
        scratch.unlink(missing_ok=True)


def merge(table: str, files: Sequence[Path], target: Path) -> None:
    write_batches(target, SCHEMAS[table], _distinct(table, files))
    for path in files:
        if path != target:
            path.unlink(missing_ok=True)


def _distinct(table: str, files: Sequence[Path]) -> Iterator[pa.RecordBatch]:
    seen: set[str] = set()
    for batch in read_batches(files):
        columns = [batch[name].cast(pa.string()).to_pylist() for name in KEYS[table][1:]]
        keep = []
        for values in zip(*columns, strict=True):
            key = "\0".join(values)
            keep.append(key not in seen)
            seen.add(key)
        yield batch if all(keep) else batch.filter(pa.array(keep))
