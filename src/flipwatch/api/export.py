"""Write a run's variants or results for other tools."""

from dataclasses import dataclass
from pathlib import Path

from flipwatch.analysis.database import connect, retrying
from flipwatch.errors import InputError, suggest
from flipwatch.files.writers import format_of, write_batches
from flipwatch.store.runs import Store
from flipwatch.workspace import StrPath, Workspace

_TABLES = ("results", "variants")
_BATCH_ROWS = 1024


@dataclass(frozen=True)
class Exported:
    path: Path
    run_id: str
    rows: int


def export(
    table: str,
    out: StrPath,
    *,
    run: str = "latest",
    format: str | None = None,
    workspace: StrPath = ".",
) -> Exported:
    """Write the view `results` or `variants` of one run, in no particular order.

    `format` is parquet, csv, jsonl or datasets; by default the ending of `out` says which.
    """
    space, path = Workspace.open(workspace), Path(out).expanduser().resolve()
    if table not in _TABLES:
        raise InputError(f"There is no table {table!r} to export. {suggest(table, _TABLES)}")
    form, store = format_of(path, format), Store(space)
    for kept in (store.path, space.registry):
        if path.is_relative_to(kept.resolve()):
            raise InputError(f"{kept} holds flipwatch's own files. Export to another folder.")
    chosen = store.resolve(run)

    def write() -> int:
        with connect(space, [chosen]) as connection:
            # The writer is the slow end, and more threads would only buffer more replies.
            connection.execute("SET threads = 1")
            reader = connection.table(table).to_arrow_reader(_BATCH_ROWS)
            return write_batches(path, form, reader.schema, reader)

    return Exported(path, chosen.id, retrying([chosen], write))
