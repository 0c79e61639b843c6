"""A run's headline rates, stored beside it. They can always be computed again.

A file is named after a hash of everything that its numbers depend on: the run's tables, its judge,
its models and the code that computes them. So a stale file is never found, let alone read.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from flipwatch.analysis.database import Database, read
from flipwatch.analysis.rates import FLIP_TERMS, Slice, rates
from flipwatch.analysis.sources import models_table, parquet
from flipwatch.analysis.statements import FOLDER, literal
from flipwatch.catalogue import EVENTS, METRICS, Terms
from flipwatch.files.atomic import replacing
from flipwatch.store.runs import Run

_TABLES = ("prompts", "variants", "replies", "verdicts")
_TAIL = 1 << 16
_NAMES: dict[Terms, tuple[str, ...]] = {"flips": FLIP_TERMS, "metrics": (*METRICS, *EVENTS)}
GROUPINGS = (Slice(), Slice(("family",)))


@cache
def _code_hash() -> bytes:
    modules = (FOLDER.with_name(f"{name}.py") for name in ("rates", "sources", "statements"))
    paths = [*sorted(FOLDER.rglob("*.sql")), *modules, Path(__file__)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _path(run: Run) -> Path:
    """Tables only grow, so a file's size and footer tell it apart, even after it was copied."""
    digest = hashlib.sha256(_code_hash())
    digest.update(f"{_NAMES}\0{run.manifest.judge_id}\0{models_table([run])}".encode())
    for table in _TABLES:
        for path in run.files(table):
            with suppress(FileNotFoundError), path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _TAIL))
                digest.update(f"\0{table}/{path.name}\0{size}\0".encode() + file.read())
    return run.path / "derived" / f"rates-{digest.hexdigest()[:24]}.parquet"


def fresh(run: Run) -> Path | None:
    if run.manifest.state == "running" and not (run.path / "derived").is_dir():
        return None
    path = _path(run)
    return path if path.is_file() else None


def write_derived(run: Run) -> Path | None:
    """The file, unless the run changed while it was being made."""
    target = _path(run)
    if target.is_file():
        return target

    def write(database: Database) -> None:
        for kind, names in _NAMES.items():
            for number, part in enumerate(GROUPINGS):
                database.keep(f"{kind}_{number}", rates(kind, part, names))
        every = " UNION ALL BY NAME ".join(
            f"SELECT {literal(','.join(part.by))} AS grouped_by, * FROM {kind}_{number}"
            for kind in _NAMES
            for number, part in enumerate(GROUPINGS)
        )
        with replacing(target) as scratch:
            database.connection.sql(every).to_parquet(str(scratch), compression="zstd")
            if _path(run) != target:
                raise _ChangedError

    try:
        read([run], write)
    except _ChangedError:
        return None
    for old in target.parent.glob("rates-*.parquet"):
        if old != target:
            old.unlink(missing_ok=True)
    return target


class _ChangedError(Exception):
    pass


def _grouping(part: Slice) -> str | None:
    """Which of a derived file's groupings holds these rates, if any does."""
    pooled = [name for name, values in part.where.items() if len(values) > 1]
    if not set(pooled) <= set(part.keys):
        return None
    columns = {*part.keys, *part.where}
    return next((",".join(kept.by) for kept in GROUPINGS if columns == set(kept.keys)), None)


def holds(part: Slice) -> bool:
    return _grouping(part) is not None


def stored_rates(paths: list[Path], part: Slice, names: tuple[str, ...]) -> str:
    """The same rows as `rates.rates` gives."""
    return (
        f"SELECT {', '.join(part.keys)}, metric, rate, ci_low, ci_high, n_prompts, n, n_events, "
        f"n_left_out FROM {parquet(paths)} WHERE grouped_by = {literal(_grouping(part))} "
        f"AND list_contains({literal(names)}, metric) AND {part.condition}"
    )


def run_rates(run: Run, kind: Terms, part: Slice, names: tuple[str, ...]) -> str:
    """A statement for one run's rates, from its derived file if that has them."""
    path = fresh(run) if holds(part) else None
    return stored_rates([path], part, names) if path else rates(kind, part, names)
