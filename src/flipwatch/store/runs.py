"""The runs of a workspace: finding, naming, creating and locking them."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import orjson

from flipwatch.errors import InputError, suggest
from flipwatch.files.atomic import write_atomic
from flipwatch.store.manifest import (
    FORMAT_VERSION,
    Manifest,
    RunState,
    now,
    read_manifest,
    write_manifest,
)
from flipwatch.workspace import Workspace

COMPACT = "all.parquet"


@dataclass
class Run:
    """A folder with a manifest, and a folder of Parquet files for each table."""

    path: Path
    manifest: Manifest

    @classmethod
    def at(cls, path: Path) -> Run:
        return cls(path, read_manifest(path / "manifest.json"))

    @property
    def id(self) -> str:
        return self.manifest.run_id

    @property
    def state(self) -> RunState:
        if self.manifest.state != "running":
            return self.manifest.state
        try:
            with self.locked(wait=0):
                stored = self.manifest.state
        except InputError:
            return "running"
        return "interrupted" if stored == "running" else stored

    def files(self, table: str) -> list[Path]:
        folder = self.path / table
        names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - thousands of files
        return [folder / n for n in sorted(names) if n.endswith(".parquet") and n[0] != "."]

    def update(self, **changes: Any) -> None:
        """Change the manifest. The caller holds the lock."""
        manifest = replace(self.manifest, **changes)
        write_manifest(self.path / "manifest.json", manifest)
        self.manifest = manifest

    @contextmanager
    def locked(self, wait: float = 2) -> Iterator[None]:
        """Be the only writer. The system frees the lock when its process dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.path / ".lock", thread_local=False)
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise InputError(
                f"Another process is working on run {self.id}. Wait for it to end."
            ) from None
        try:
            if (self.path / "manifest.json").exists():
                self.manifest = read_manifest(self.path / "manifest.json")
            yield
        finally:
            lock.release()


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.path = workspace.data / "runs"

    @staticmethod
    def new_id() -> str:
        return f"{now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"

    @contextmanager
    def create(self, manifest: Manifest) -> Iterator[Run]:
        """A new run, locked before anyone can see it."""
        run = Run(self.path / manifest.run_id, manifest)
        run.path.mkdir(parents=True)
        with run.locked():
            run.update()
            yield run

    def runs(self) -> list[Run]:
        """Oldest first."""
        found = [Run.at(path.parent) for path in self.path.glob("*/manifest.json")]
        return sorted(found, key=lambda run: (run.manifest.started_at, run.id))

    def series(self, config_name: str) -> list[Run]:
        """The runs of one configuration, oldest first, without retests of single prompts."""
        return [
            run
            for run in self.runs()
            if run.manifest.config_name == config_name and run.manifest.only is None
        ]

    def resolve(self, name: str, beside: Run | None = None) -> Run:
        """An id, `latest`, or the `previous` or `baseline` of `beside` (by default the latest)."""
        if Path(name).name == name and (self.path / name / "manifest.json").is_file():
            return Run.at(self.path / name)
        runs = self.runs()
        if not runs:
            raise InputError("This workspace has no runs yet. Start one with `flipwatch run`.")
        if name == "latest":
            return runs[-1]
        if name not in ("previous", "baseline"):
            names = ["latest", "previous", "baseline", *(run.id for run in reversed(runs))]
            raise InputError(f"There is no run {name!r}. {suggest(name, names)}")
        beside = beside or runs[-1]
        config_name = beside.manifest.config_name
        found = self.previous(beside) if name == "previous" else self.baseline(config_name)
        if found is None:
            raise InputError(
                f"There is no {name} run: {config_name} has no finished run before {beside.id}. "
                "Name a run by its id; `flipwatch runs` lists them."
            )
        return found

    def previous(self, run: Run) -> Run | None:
        earlier = [
            other
            for other in self._finished(run.manifest.config_name)
            if other.manifest.started_at < run.manifest.started_at
        ]
        return earlier[-1] if earlier else None

    def baseline(self, config_name: str) -> Run | None:
        """The run that was last accepted, and until then the first finished one."""
        accepted = [item for item in self._accepted() if item["config_name"] == config_name]
        if not accepted:
            return next(iter(self._finished(config_name)), None)
        path = self.path / accepted[-1]["run_id"]
        if not (path / "manifest.json").is_file():
            raise InputError(
                f"The baseline of {config_name}, run {path.name}, is gone from {self.path}. "
                "Restore it, or choose another with `flipwatch accept RUN`."
            )
        return Run.at(path)

    def accept(self, run: Run) -> None:
        from filelock import FileLock

        entry = {
            "config_name": run.manifest.config_name,
            "run_id": run.id,
            "accepted_at": f"{now().isoformat(timespec='seconds')}Z",
        }
        with FileLock(self.workspace.data / ".baselines.lock"):
            stored = {"format_version": FORMAT_VERSION, "accepted": [*self._accepted(), entry]}
            write_atomic(self._baselines, orjson.dumps(stored, option=orjson.OPT_INDENT_2))

    def _finished(self, config_name: str) -> list[Run]:
        """One that finished once stays among them while it is resumed, so no baseline moves."""
        series = self.series(config_name)
        return [r for r in series if r.manifest.state == "finished" or r.manifest.finished_at]

    @property
    def _baselines(self) -> Path:
        return self.workspace.data / "baselines.json"

    def _accepted(self) -> list[dict[str, str]]:
        if not self._baselines.exists():
            return []
        try:
            stored = orjson.loads(self._baselines.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{self._baselines} has a newer format. Upgrade flipwatch.")
            return list(stored["accepted"])
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self._baselines} is damaged. Delete it, then `flipwatch accept` a run again."
            ) from None
