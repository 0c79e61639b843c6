"""A DuckDB connection with the views over some runs."""

from __future__ import annotations

import re
import secrets
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb

from flipwatch.analysis import tables
from flipwatch.analysis.sources import SOURCES, ListedRun
from flipwatch.analysis.statements import FOLDER, literal, load
from flipwatch.errors import InputError
from flipwatch.store.runs import COMPACT, Run, Store
from flipwatch.store.schemas import SCHEMAS
from flipwatch.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")
Row = dict[str, Any]

_ATTEMPTS = 8
_GROWING = ("_unsettled_replies", "_stored_verdicts")
_TEXTS = (
    *("text", "prompt_text", "meaning_reason", "response", "reasoning", "error", "transcript"),
    *("tool_calls", "tool_denials", "final_state", "detail", "evidence", "votes", "judge_error"),
)
_NOT_CODE = re.compile(r"--[^\n]*|'[^']*'")
_TABLE = re.compile(r"\b(?:FROM|JOIN)\s+(\w+)")


@cache
def view_names() -> tuple[str, ...]:
    """Those that start with an underscore are steps on the way, and may change."""
    files = sorted(path.stem for path in (FOLDER / "views").glob("*.sql"))
    return (*SOURCES, *files, *tables.VIEWS)


class Database:
    """Creates each view when a statement first needs it, since binding all of them is slow."""

    def __init__(self, runs: Sequence[Run], *, copy_growing: bool = False) -> None:
        self.runs = list(runs)
        self._listed = [ListedRun(run) for run in runs]
        self._copy_growing = copy_growing
        self._made: set[str] = set()
        spill = Path(tempfile.gettempdir()) / f"flipwatch-{secrets.token_hex(8)}"
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_file_cache": False,  # it would keep every reply that was read
                "python_enable_replacements": False,
                "temp_directory": str(spill),
            }
        )
        self.connection.execute(f"SET enable_progress_bar = false; {load('macros')}")

    def need(self, *names: str) -> None:
        for name in names:
            if name in self._made or name not in view_names():
                continue
            if name in SOURCES:
                statement = SOURCES[name](self._listed)
            else:
                statement = tables.VIEWS[name]() if name in tables.VIEWS else load(f"views/{name}")
                self.need(*(used for used in _tables_in(statement) if used != name))
            if self._copy_growing and name in _GROWING:
                statement = self._copied(name)
            self.connection.execute(f"CREATE VIEW {name} AS {statement}")
            self._made.add(name)

    def keep(self, name: str, statement: str) -> None:
        """Compute once what several statements will read."""
        self.need(*_tables_in(statement))
        self.connection.execute(f"CREATE TABLE {name} AS {statement}")
        self._made.add(name)

    def hold(self, view: str, readers: str = "") -> str:
        """The name of a copy of a view, without its texts, for several statements to read.

        Given the text of those statements, it holds only the columns that they mention.
        """
        name = f"{view}_held"
        if name not in self._made:
            words = sorted(set(re.findall(r"\w+", readers)))
            wanted = f"list_contains({literal(words)}, c)" if words else "true"
            self.keep(name, f"SELECT COLUMNS(lambda c: {wanted} AND c NOT IN {_TEXTS}) FROM {view}")
        return name

    def table(self, statement: str) -> pa.Table:
        self.need(*_tables_in(statement))
        return self.connection.sql(statement).to_arrow_table()

    def rows(self, statement: str) -> list[Row]:
        found: list[Row] = self.table(statement).to_pylist()
        return found

    def _copied(self, name: str) -> str:
        """The source with its small files read now, for compaction may delete them any moment."""
        growing = [run for run in self._listed if _has_parts(run)]
        still = SOURCES[name]([run for run in self._listed if not _has_parts(run)])
        if not growing:
            return still
        self.connection.execute(f"CREATE TABLE {name}_copy AS {SOURCES[name](growing)}")
        return f"({still}) UNION ALL FROM {name}_copy"


def _tables_in(statement: str) -> list[str]:
    return _TABLE.findall(_NOT_CODE.sub("", statement))


def _has_parts(run: Run) -> bool:
    files = (*run.files("replies"), *run.files("verdicts"))
    return run.manifest.state == "running" or any(path.name != COMPACT for path in files)


def _files(runs: Sequence[Run]) -> dict[Path, int]:
    """Each stored file with its inode, which an atomic rewrite changes."""
    found = {}
    folders = (*SCHEMAS, "derived")
    for path in (path for run in runs for table in folders for path in run.files(table)):
        try:
            found[path] = path.stat().st_ino
        except FileNotFoundError:
            found[path] = -1
    return found


def retrying(runs: Sequence[Run], work: Callable[[], T]) -> T:
    """Do the work again if a file that it might have read was replaced or deleted meanwhile."""
    for _ in range(_ATTEMPTS):
        before = _files(runs)
        try:
            return work()
        except duckdb.Error as error:
            if _files(runs) != before:
                continue
            if any(str(path) in str(error) for path in before):
                raise InputError(
                    f"A stored file cannot be read: {str(error).splitlines()[0]}. "
                    "Restore it, or move its run's folder out of data/runs."
                ) from None
            raise
    raise InputError("The stored files kept changing while they were read. Try again.")


def read(runs: Sequence[Run], work: Callable[[Database], T]) -> T:
    """The result of `work`, safe while the runs are written or compacted."""

    def once() -> T:
        database = Database(runs)
        with database.connection:
            return work(database)

    return retrying(runs, once)


def connect(workspace: Workspace, runs: Sequence[Run] | None = None) -> duckdb.DuckDBPyConnection:
    """All the views, over these runs or every run. A run being written is seen as it is now."""
    chosen = Store(workspace).runs() if runs is None else runs

    def once() -> duckdb.DuckDBPyConnection:
        database = Database(chosen, copy_growing=True)
        database.need(*view_names())
        return database.connection

    return retrying(chosen, once)
