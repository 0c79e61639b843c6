"""A user's own SQL: read-only, and with no file but the store's."""

import re
from collections.abc import Sequence
from itertools import count

import duckdb
import pyarrow as pa

from flipwatch.analysis.database import Database, read, view_names
from flipwatch.analysis.sources import as_pattern
from flipwatch.analysis.statements import literal
from flipwatch.errors import InputError, suggest
from flipwatch.store.reviews import Reviews
from flipwatch.store.runs import Run

# Statements that look at the catalogue, and so need every view to exist.
_CATALOGUE = re.compile(r"\b(show|information_schema|duckdb_\w+|pg_\w+|sqlite_\w+|query\w*)\b")
# Table functions that can write to a file.
_SIDE_EFFECTS = re.compile(r"\benable_(logging|profiling)\W*\(")


def run_query(runs: Sequence[Run], sql: str) -> pa.Table:
    try:
        sql.encode()
        return read(runs, lambda database: _run(database, sql))
    except UnicodeEncodeError:
        raise InputError("The query is not valid Unicode. Check the terminal's encoding.") from None
    except duckdb.Error as error:
        message = str(error)
        # DuckDB's own suggestion knows only the views that the statement named.
        if missing := re.search(r"Table with name (.+) does not exist", message):
            views = [name for name in view_names() if name[0] != "_"]
            message = f"there is no view {missing[1]!r}. {suggest(missing[1], views)}"
        raise InputError(f"The query failed: {message}") from None


def _run(database: Database, sql: str) -> pa.Table:
    connection = database.connection
    lower = sql.lower()
    _check_read_only(connection, lower)
    database.need(*(view_names() if _CATALOGUE.search(lower) else re.findall(r"\w+", lower)))
    paths = [path for run in database.runs for path in (run.path, Reviews.of(run).path)]
    folders = sorted({*map(str, paths), *map(as_pattern, paths)})
    connection.execute(
        f"SET allowed_directories = {literal(folders)}; SET enable_external_access = false; "
        "SET lock_configuration = true"
    )
    table = connection.sql(sql).to_arrow_table()
    return table.rename_columns(_distinct(table.column_names))


def _distinct(names: Sequence[str]) -> list[str]:
    """A row is printed by its columns' names, so a second `model` becomes `model_1`."""
    made: list[str] = []
    for name in names:
        others = (f"{name}_{number}" for number in count(1))
        taken = {*made, *names}
        made.append(next(n for n in others if n not in taken) if name in made else name)
    return made


def _check_read_only(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    statements = connection.extract_statements(sql)
    if len(statements) != 1:
        raise InputError("Give exactly one SQL statement, such as: SELECT * FROM flip_rates")
    # DuckDB turns a PIVOT into several statements, so it is told by its first word.
    kind = statements[0].type.name
    pivots = kind == "MULTI" and re.match(r"[\s(]*(pivot|select|from|with)\b", sql)
    if not (kind == "SELECT" or pivots) or _SIDE_EFFECTS.search(sql):
        raise InputError(
            "`query` only reads: give a SELECT, DESCRIBE, SUMMARIZE or PIVOT. "
            "To save rows, add `--format csv` and redirect the output."
        )
