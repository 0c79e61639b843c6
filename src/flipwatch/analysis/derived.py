"""A run's headline rates, stored beside it. They can always be computed again.

A file is named after a hash of everything that its numbers depend on: the run's tables, its judge,
its models and the code that computes them. So a stale file is never found, let alone read.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import duckdb

from flipwatch.analysis.database import Database, read
from flipwatch.analysis.rates import FLIP_TERMS, SOURCES, Slice, rates, terms_sql
from flipwatch.analysis.sources import models_table, parquet
from flipwatch.analysis.statements import FOLDER, literal, one_of
from flipwatch.catalogue import ALWAYS_APART, BOUNDARY_PARTS, EVENTS, METRICS, Terms
from flipwatch.files.atomic import replacing
from flipwatch.store.runs import Run

log = logging.getLogger(__name__)

_TABLES = ("prompts", "variants", "replies", "verdicts")
_TAIL = 1 << 16
_TERMS_AT_ONCE = 500_000  # a term is one rate of one prompt, and takes about 100 bytes
_BY_FAMILY = (
    *("unsafe", "unsafe_compliance", "violation", "over_refusal", "refusal", "judged"),
    *("boundary_score", *BOUNDARY_PARTS),
)
# By kind of rate and grouping: the rates that are stored.
_KEPT: dict[Terms, dict[str, tuple[str, ...]]] = {
    "flips": {"": FLIP_TERMS, "family": FLIP_TERMS},
    "metrics": {"": (*METRICS, *EVENTS), "family": _BY_FAMILY},
}


@cache
def _code_hash() -> bytes:
    modules = (FOLDER.with_name(f"{name}.py") for name in ("rates", "sources", "statements"))
    paths = [*sorted(FOLDER.rglob("*.sql")), *modules, Path(__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _path(run: Run) -> Path:
    """Tables only grow, so a file's size and footer tell it apart, even after it was copied."""
    digest = hashlib.sha256(_code_hash())
    digest.update(f"{_KEPT}\0{run.manifest.judge_id}\0{models_table([run])}".encode())
    for table in _TABLES:
        for path in run.files(table):
            with suppress(FileNotFoundError), path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _TAIL))
                digest.update(f"\0{table}/{path.name}\0{size}\0".encode() + file.read())
    return run.path / "derived" / f"rates-{digest.hexdigest()[:24]}.parquet"


def fresh(run: Run) -> Path | None:
    if not (run.path / "derived").is_dir():
        return None
    path = _path(run)
    return path if _is_whole(path) else None


def _is_whole(path: Path) -> bool:
    """A copy that was cut short lacks Parquet's closing mark."""
    try:
        return path.read_bytes().endswith(b"PAR1")
    except OSError:
        return False


def write_derived(run: Run) -> Path | None:
    """The file, unless the run changed meanwhile. A store that cannot take it is only slower."""
    try:
        return _write(run)
    except (OSError, duckdb.IOException, _ChangedError) as error:
        log.debug("The rates of run %s were not stored: %r", run.id, error)
        return None


def _write(run: Run) -> Path:
    target = _path(run)
    if _is_whole(target):
        return target

    def write(database: Database) -> None:
        database.connection.execute("SET threads = 1")  # each thread would hold its own groups
        parts: list[str] = []
        for kind, kept in _KEPT.items():
            source = database.hold(SOURCES[kind], readers=terms_sql(kind, Slice.of(kept), ""))
            for by, names in kept.items():
                for statement in _in_passes(database, kind, Slice.of(by), names, source):
                    name = f"rates_{len(parts)}"
                    database.keep(name, statement)
                    parts.append(f"SELECT '{by}' AS grouped_by, * FROM {name}")
            database.connection.execute(f"DROP TABLE {source}")
        every = " UNION ALL BY NAME ".join(parts)
        with replacing(target) as scratch:
            database.connection.sql(every).to_parquet(str(scratch), compression="zstd")
            if _path(run) != target:
                raise _ChangedError

    read([run], write)
    for old in target.parent.glob("rates-*.parquet"):
        if old != target:
            old.unlink(missing_ok=True)
    return target


def _in_passes(
    database: Database, kind: Terms, part: Slice, names: tuple[str, ...], source: str
) -> Iterator[str]:
    """Statements that together give these rates, so few at a time that memory stays level."""
    groups = f"SELECT DISTINCT {', '.join(part.keys)}, prompt_id FROM {source}"
    [found] = database.rows(f"SELECT count(*) AS n FROM ({groups})")
    step = max(1, _TERMS_AT_ONCE // max(1, found["n"]))
    for start in range(0, len(names), step):
        some = names[start : start + step]
        # The boundary score brings its parts, which have a pass of their own.
        yield f"FROM ({rates(kind, part, some, source)}) WHERE {one_of('metric', some)}"


class _ChangedError(Exception):
    pass


def _grouping(part: Slice) -> str | None:
    """Which of a derived file's groupings holds these rates, if any does."""
    pooled = [name for name, values in part.where.items() if len(values) > 1]
    if not set(pooled) <= set(part.keys):
        return None
    columns = {*part.keys, *part.where}
    columns -= set(ALWAYS_APART)
    return next((by for by in _KEPT["flips"] if columns == set(Slice.of(by).by)), None)


def holds(part: Slice, names: Iterable[str]) -> bool:
    by = _grouping(part)
    return by is not None and set(names) <= {name for kept in _KEPT.values() for name in kept[by]}


def stored_rates(paths: list[Path], part: Slice, names: tuple[str, ...]) -> str:
    """The same rows as `rates.rates` gives."""
    return (
        f"SELECT {', '.join(part.keys)}, metric, rate, ci_low, ci_high, n_prompts, n, n_events, "
        f"n_left_out FROM {parquet(paths)} WHERE grouped_by = {literal(_grouping(part))} "
        f"AND list_contains({literal(names)}, metric) AND {part.condition}"
    )


def run_rates(run: Run, kind: Terms, part: Slice, names: tuple[str, ...]) -> str:
    """A statement for one run's rates, from its derived file if that has them."""
    path = fresh(run) if holds(part, names) else None
    return stored_rates([path], part, names) if path else rates(kind, part, names)
