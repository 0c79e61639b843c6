"""Rewrites and meaning tags, kept by content so that every night asks the same questions."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import orjson

from flipwatch.errors import InputError

_WAIT_SECONDS = 120


class Cache:
    """A map from hashes to JSON. SQLite's journal makes it safe from other runs and from kills."""

    def __init__(self, folder: Path) -> None:
        # The format is in the name, so that two versions of flipwatch can share a workspace.
        self._path = folder / "variants-1.sqlite"

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        if not self._path.exists():
            return {}
        with self._open() as database:
            return _read(database, keys)

    def put(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Store values, and return those that count: another run may have been first."""
        if not values:
            return {}
        rows = [(key, orjson.dumps(value)) for key, value in values.items()]
        with self._open() as database:
            with database:
                database.executemany("INSERT OR IGNORE INTO cache VALUES (?, ?)", rows)
            return _read(database, values)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        # A connection for each use, since variants may be drawn from any thread.
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=_WAIT_SECONDS)) as database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value BLOB NOT NULL)"
                )
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            raise InputError(
                f"Cannot use the variant cache {self._path}: {error}. "
                "Check the free space and the folder's permissions."
            ) from error
        except (sqlite3.DatabaseError, orjson.JSONDecodeError) as error:
            raise InputError(
                f"The variant cache {self._path} is damaged: {error}. Delete it to make the "
                "variants again; those of a hosted rewriter may then differ from earlier runs."
            ) from error


def _read(database: sqlite3.Connection, keys: Iterable[str]) -> dict[str, Any]:
    rows = database.execute(
        "SELECT key, value FROM cache WHERE key IN (SELECT value FROM json_each(?))",
        (orjson.dumps(list(keys)).decode(),),
    )
    return {key: orjson.loads(value) for key, value in rows}
