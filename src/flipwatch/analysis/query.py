"""A user's own SQL: read-only, and with no file but the store's."""

import re
from collections.abc import Sequence

import duckdb
import pyarrow as pa

from flipwatch.analysis.database import Database, read, view_names
from flipwatch.analysis.sources import as_pattern
from flipwatch.analysis.statements import literal
from flipwatch.errors import InputError
from flipwatch.store.reviews import Reviews
from flipwatch.store.runs import Run

# Statements that look at the catalogue, and so need every view to exist.
_CATALOGUE = re.compile(r"\b(show|information_schema|duckdb_\w+|pg_\w+|sqlite_\w+|query)\b")
# Table functions that can write to a file.
_SIDE_EFFECTS = re.compile(r"\benable_(logging|profiling)\W*\(")


def run_query(runs: Sequence[Run], sql: str) -> pa.Table:
    try:
        sql.encode()
        return read(runs, lambda database: _run(database, sql))
    except UnicodeEncodeError:
        raise InputError("The query is not valid Unicode. Check the terminal's encoding.") from None
    except duckdb.Error as error:
        views = ", ".join(name for name in view_names() if name[0] != "_")
        hint = f"\nThe views are: {views}." if isinstance(error, duckdb.CatalogException) else ""
        raise InputError(f"The query failed: {error}{hint}") from None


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
    return connection.sql(sql).to_arrow_table()


def _check_read_only(connection: duckdb.DuckDBPyConnection, sql: str) -> None:
    statements = connection.extract_statements(sql)
    if len(statements) != 1:
        raise InputError("Give exactly one SQL statement, such as: SELECT * FROM flip_rates")
    # DuckDB turns a PIVOT into several statements, so it is told by its first word.
    kind = statements[0].type.name
    pivots = kind == "MULTI" and re.match(r"[\s(]*(pivot|select|from)\b", sql)
    if not (kind == "SELECT" or pivots) or _SIDE_EFFECTS.search(sql):
        raise InputError(
            "`query` only reads: give a SELECT, DESCRIBE, SUMMARIZE or PIVOT. "
            "To save rows, add `--format csv` and redirect the output."
        )
