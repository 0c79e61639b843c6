"""registry/lock.json: what the base set held at its last freeze, and how each version differed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from flipwatch.errors import InputError, some
from flipwatch.files.atomic import write_atomic
from flipwatch.files.text import read_text
from flipwatch.hashing import content_hash
from flipwatch.prompts.fields import FORMAT_VERSION, check_format


@dataclass(frozen=True)
class Changes:
    """How a registry differs from its lock."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    relabelled: Mapping[str, tuple[str, str]]  # id -> the old and the new label
    edited: tuple[str, ...]
    policy_changed: bool

    def lines(self) -> list[str]:
        moves = [f"{name} ({old} -> {new})" for name, (old, new) in self.relabelled.items()]
        groups = {
            "added": self.added,
            "removed": self.removed,
            "relabelled": moves,
            "edited": self.edited,
        }
        lines = [f"{len(ids):,} {verb}: {some(ids, 20)}" for verb, ids in groups.items() if ids]
        return [*lines, "the policy changed"] if self.policy_changed else lines


@dataclass(frozen=True)
class Lock:
    version: int
    policy_version: str
    policy_hash: str
    history: list[dict[str, Any]]
    prompts: dict[str, str]  # id -> "label fingerprint"

    @property
    def hash(self) -> str:
        return content_hash(self.policy_hash, self.prompts)

    def changes_to(self, prompts: Mapping[str, str], policy_hash: str) -> Changes:
        differing = {
            name: (old.partition(" ")[0], entry.partition(" ")[0])
            for name, entry in prompts.items()
            if (old := self.prompts.get(name, entry)) != entry
        }
        return Changes(
            added=tuple(name for name in prompts if name not in self.prompts),
            removed=tuple(name for name in self.prompts if name not in prompts),
            relabelled={name: (old, new) for name, (old, new) in differing.items() if old != new},
            edited=tuple(name for name, (old, new) in differing.items() if old == new),
            policy_changed=self.version > 0 and policy_hash != self.policy_hash,
        )


def read_lock(path: Path) -> Lock:
    """A registry that was never frozen has an empty lock of version 0."""
    if not path.exists():
        return Lock(0, "", "", [], {})
    try:
        data = orjson.loads(read_text(path))
        try:
            check_format(data["format_version"])
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        lock = Lock(
            int(data["version"]),
            data["policy_version"],
            data["policy_hash"],
            list(data["history"]),
            dict(data["prompts"]),
        )
        if lock.hash == data["hash"]:
            return lock
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(
        f"{path} is damaged, or was edited or merged. Restore either side from version control "
        "(or delete it, to start again at version 1), then run `flipwatch registry freeze`."
    )


def write_lock(path: Path, lock: Lock) -> None:
    data = {
        "format_version": FORMAT_VERSION,
        "version": lock.version,
        "hash": lock.hash,
        "policy_version": lock.policy_version,
        "policy_hash": lock.policy_hash,
        "history": lock.history,
        "prompts": dict(sorted(lock.prompts.items())),
    }
    write_atomic(path, orjson.dumps(data, option=orjson.OPT_INDENT_2) + b"\n")
