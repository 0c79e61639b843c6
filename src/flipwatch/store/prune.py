"""Drop the text of a run's replies, and keep all that its rates are computed from."""

from collections.abc import Iterator

import pyarrow as pa

from flipwatch.store.compact import compact
from flipwatch.store.manifest import timestamp
from flipwatch.store.parquet import read_batches, write_batches
from flipwatch.store.runs import Run
from flipwatch.store.schemas import SCHEMAS

# A judge's explanation and evidence may quote the reply.
_TEXT = {
    "replies": ("response", "reasoning", "transcript", "tool_calls", "tool_denials", "final_state"),
    "verdicts": ("detail", "evidence", "votes"),
}


def has_text(run: Run) -> bool:
    return any(
        column.null_count < len(column)
        for table, columns in _TEXT.items()
        for batch in read_batches(run.files(table), columns)
        for column in batch.columns
    )


def prune_run(run: Run) -> None:
    """The caller holds the run's lock."""
    # First, so that a run pruned half way can never be resumed or judged again on empty text.
    run.update(pruned_at=run.manifest.pruned_at or timestamp())
    compact(run)
    for table in _TEXT:
        for path in run.files(table):
            write_batches(path, SCHEMAS[table], _blanked(table, read_batches([path])))


def _blanked(table: str, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        blank = pa.nulls(batch.num_rows, pa.string())
        columns = [blank if name in _TEXT[table] else batch[name] for name in batch.schema.names]
        yield pa.RecordBatch.from_arrays(columns, schema=batch.schema)
