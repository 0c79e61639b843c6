"""Atomic Parquet files in a run's folder."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from flipwatch.files.atomic import replacing
from flipwatch.store.manifest import now
from flipwatch.store.rows import Row
from flipwatch.store.runs import COMPACT, Run
from flipwatch.store.schemas import SCHEMAS

# Row groups are as large as queries like them, but no larger than memory does.
_GROUP_ROWS = 100_000
_GROUP_BYTES = 8 << 20

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def write_table(run: Run, table: str, rows: Iterable[Row]) -> None:
    """Write the whole of a table that never grows."""
    schema = SCHEMAS[table]
    batches = (pa.RecordBatch.from_pylist(batch, schema) for batch in batched(rows, 1000))
    write_batches(run.path / table / COMPACT, schema, batches)


def append_rows(run: Run, table: str, rows: Sequence[Row]) -> Path:
    """Add one file to an append-only table."""
    path = new_part(run, table)
    write_batches(path, SCHEMAS[table], [pa.RecordBatch.from_pylist(rows, SCHEMAS[table])])
    return path


def new_part(run: Run, table: str) -> Path:
    return run.path / table / f"part-{now():%Y%m%d%H%M%S%f}-{secrets.token_hex(4)}.parquet"


def write_batches(path: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with replacing(path) as scratch, pq.ParquetWriter(scratch, schema, compression="zstd") as file:
        group: list[pa.RecordBatch] = []
        rows = size = 0
        for batch in batches:
            group.append(batch)
            rows, size = rows + batch.num_rows, size + batch.nbytes
            if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
                file.write_table(pa.Table.from_batches(group, schema))
                group, rows, size = [], 0, 0
        if group:
            file.write_table(pa.Table.from_batches(group, schema))


def read_batches(
    paths: Iterable[Path], columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """A column that was added after a file was written reads as null."""
    for path in paths:
        schema = SCHEMAS[path.parent.name]
        wanted = [schema.field(name) for name in columns or schema.names]
        with pq.ParquetFile(path, pre_buffer=False) as file:
            held = [field.name for field in wanted if field.name in file.schema_arrow.names]
            for batch in file.iter_batches(1000, columns=held, use_threads=False):
                arrays = [
                    batch[field.name] if field.name in held else pa.nulls(len(batch), field.type)
                    for field in wanted
                ]
                yield pa.RecordBatch.from_arrays(arrays, schema=pa.schema(wanted))


def read_rows(run: Run, table: str, columns: Sequence[str] | None = None) -> Iterator[Row]:
    for batch in read_batches(run.files(table), columns):
        yield from batch.to_pylist()
