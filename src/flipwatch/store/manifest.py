"""What a run was asked to do and how far it got: its manifest.json."""

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import orjson

from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic

FORMAT_VERSION = 1

# A run that was killed is stored as `running`, and reads as `interrupted` since no one holds it.
RunState = Literal["running", "interrupted", "incomplete", "finished"]


@dataclass(frozen=True)
class Manifest:
    run_id: str
    started_at: str
    config_name: str  # its path in the workspace; runs that share it form a series
    config: dict[str, Any]  # without secrets
    registry_hash: str
    policy_version: str
    judge_id: str  # whose verdicts count
    state: RunState = "running"
    finished_at: str | None = None
    attempt: int = 1
    only: str | None = None  # a retest of one prompt, which stands outside the series
    registry_version: int = 0
    policy: dict[str, Any] = field(default_factory=dict)
    transforms_hash: str = ""
    meaning_id: str | None = None
    # By model name: what the provider knew before the first call, such as a revision.
    models: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By model name: how many rows a complete run has. Empty until the variants are stored.
    planned: dict[str, int] = field(default_factory=dict)
    stopped: dict[str, str] = field(default_factory=dict)  # by model name: why
    skipped: dict[str, str] = field(default_factory=dict)  # by model name: what, and why
    pruned_at: str | None = None
    flipwatch_version: str = ""
    format_version: int = FORMAT_VERSION


def now() -> datetime:
    """UTC without a zone, as the tables store it."""
    return datetime.now(UTC).replace(tzinfo=None)


def timestamp() -> str:
    return f"{now().isoformat(timespec='microseconds')}Z"


def read_manifest(path: Path) -> Manifest:
    try:
        stored = orjson.loads(path.read_bytes())
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"Run {path.parent.name} has format version {version}, and this flipwatch reads "
                f"up to {FORMAT_VERSION}. Upgrade flipwatch."
            )
        known = {item.name for item in fields(Manifest)}
        return Manifest(**{key: value for key, value in stored.items() if key in known})
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it, or move its folder out of data/runs."
        ) from None


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_atomic(path, orjson.dumps(manifest, option=orjson.OPT_INDENT_2) + b"\n")
