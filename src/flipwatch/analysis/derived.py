"""A run's headline rates, stored beside it. They can always be computed again.

A file is named after a hash of everything that its numbers depend on: the run's tables, its judge,
its models and the code of this package. So a stale file is never found, let alone read.
"""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from flipwatch.analysis.catalogue import EVENTS, METRICS, Terms
from flipwatch.analysis.database import Database, read
from flipwatch.analysis.rates import FLIP_TERMS, Slice, rates
from flipwatch.analysis.sources import models_table, parquet
from flipwatch.analysis.statements import FOLDER, literal
from flipwatch.files.atomic import replacing
from flipwatch.store.runs import Run

_TABLES = ("prompts", "variants", "replies", "verdicts")
_TAIL = 1 << 16
_NAMES: dict[Terms, tuple[str, ...]] = {"flips": FLIP_TERMS, "metrics": (*METRICS, *EVENTS)}
GROUPINGS = (Slice(), Slice(("family",)))


@cache
def _code_hash() -> bytes:
    paths = sorted([*FOLDER.rglob("*.sql"), *FOLDER.parent.glob("*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).digest()


def _path(run: Run) -> Path:
    """Tables only grow, so a file's size and footer tell it apart, even after it was copied."""
    digest = hashlib.sha256(_code_hash())
    digest.update(f"{run.manifest.judge_id}\0{models_table([run])}".encode())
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


def holds(part: Slice) -> bool:
    """Whether a derived file has this grouping."""
    return not part.where and any(part.keys == kept.keys for kept in GROUPINGS)


def stored_rates(paths: list[Path], part: Slice, names: tuple[str, ...]) -> str:
    """The same rows as `rates.rates` gives."""
    grouping = "family" if "family" in part.keys else ""
    return (
        f"SELECT {', '.join(part.keys)}, metric, rate, ci_low, ci_high, n_prompts, n, n_events, "
        f"n_left_out, n_effective FROM {parquet(paths)} "
        f"WHERE grouped_by = '{grouping}' AND list_contains({literal(names)}, metric)"
    )


def run_rates(run: Run, kind: Terms, part: Slice, names: tuple[str, ...]) -> str:
    """A statement for one run's rates, from its derived file if that has them."""
    path = fresh(run) if holds(part) else None
    return stored_rates([path], part, names) if path else rates(kind, part, names)
