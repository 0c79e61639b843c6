"""Write a stream of Arrow batches in a format that other tools read, whole or not at all."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa

from flipwatch.errors import InputError, suggest
from flipwatch.files.atomic import replacing
from flipwatch.files.escape import for_spreadsheet

Batches = Iterable[pa.RecordBatch]

_ENDINGS = {".parquet": "parquet", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


def format_of(path: Path, named: str | None) -> str:
    """The format that was named, or else the one that the path's ending stands for."""
    if named is not None and named not in _WRITERS:
        raise InputError(f"Unknown format {named!r}. {suggest(named, _WRITERS)}")
    if (form := named or _ENDINGS.get(path.suffix.lower())) is None:
        raise InputError(
            f"The format of {path} is not clear. End its name in .parquet, .csv or .jsonl, or "
            "pass --format, such as --format datasets for a folder."
        )
    if form != "datasets" and path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if form == "datasets" and path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise InputError(f"{path} exists. Remove it, or name a new folder.")
    return form


def write_batches(path: Path, form: str, schema: pa.Schema, batches: Batches) -> int:
    """Returns the number of rows."""
    rows = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in batches:
            rows += batch.num_rows
            yield batch

    _WRITERS[form](path, schema, counted())
    return rows


def _parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    import pyarrow.parquet as pq

    with replacing(path) as scratch, pq.ParquetWriter(scratch, schema, compression="zstd") as file:
        for batch in batches:
            file.write_batch(batch)


def _json(value: Any) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z)


def _jsonl(path: Path, schema: pa.Schema, batches: Batches) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for batch in batches:
            file.writelines(_json(row) + b"\n" for row in batch.to_pylist())


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return _json(value).decode()
    return for_spreadsheet(value) if isinstance(value, str) else value


def _csv(path: Path, schema: pa.Schema, batches: Batches) -> None:
    # Excel needs the byte-order mark to read UTF-8. Text is quoted so that a spreadsheet that
    # splits at semicolons or tabs finds no formula in the middle of a cell.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(map(_cell, schema.names))
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for batch in batches:
            columns = [map(_cell, column.to_pylist()) for column in batch.columns]
            writer.writerows(zip(*columns, strict=True))


def _datasets(path: Path, schema: pa.Schema, batches: Batches) -> None:
    import datasets

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        stream, saved = Path(scratch, "rows.arrow"), Path(scratch, "saved")
        with pa.OSFile(str(stream), "wb") as sink, pa.ipc.new_stream(sink, schema) as file:
            for batch in batches:
                file.write_batch(batch)
        rows = datasets.Dataset.from_file(str(stream))  # mapped, not read
        # With no rows it would write no shard, and could not load its own folder.
        rows.save_to_disk(saved, num_shards=None if len(rows) else 1)
        saved.replace(path)


_WRITERS: dict[str, Callable[[Path, pa.Schema, Batches], None]] = {
    "parquet": _parquet,
    "csv": _csv,
    "jsonl": _jsonl,
    "datasets": _datasets,
}
