"""Loading the .sql files, and putting values into them."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from string import Template

from flipwatch.errors import InputError

FOLDER = Path(__file__).with_name("sql")

Value = str | int | float | bool | Sequence[str] | None


@cache
def _template(folder: Path, name: str) -> Template:
    return Template((folder / f"{name}.sql").read_text(encoding="utf-8"))


def load_from(folder: Path, name: str, /, **parts: str | int) -> str:
    """The statement in NAME.sql. Each part is SQL: users' text goes through `literal` first."""
    return _template(folder, name).substitute(parts)


def load(name: str, /, **parts: str) -> str:
    return load_from(FOLDER, name, **parts)


def literal(value: Value) -> str:
    """Views cannot take parameters, so values are quoted."""
    if value is None:
        return "NULL"
    if isinstance(value, bool | int | float):
        return repr(value)
    if not isinstance(value, str):
        return f"[{', '.join(map(literal, value))}]"
    text = value.encode(errors="replace").decode().replace("'", "''")
    return "('" + text.replace("\0", "' || chr(0) || '") + "')"


def row_limit(limit: int) -> str:
    if limit < 1:
        raise InputError(f"The limit must be at least 1, not {limit}.")
    return str(min(limit, 2**31))


def one_of(column: str, values: Iterable[Value]) -> str:
    choices = ", ".join(map(literal, values))
    return f"{column} IN ({choices})" if choices else "false"


def rows(columns: dict[str, str], values: Iterable[Sequence[Value]]) -> str:
    """A table of constants, with the given types even when it is empty."""
    typed = ", ".join(f'"{name}"::{kind} AS "{name}"' for name, kind in columns.items())
    names = ", ".join(f'"{name}"' for name in columns)
    tuples = [f"({', '.join(map(literal, row))})" for row in values]
    body = ", ".join(tuples) or f"({', '.join(['NULL'] * len(columns))})"
    return f"SELECT {typed} FROM (VALUES {body}) t({names}) LIMIT {len(tuples)}"
