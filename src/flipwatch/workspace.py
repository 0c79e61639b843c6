"""Where things lie in a workspace."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from flipwatch.errors import InputError

StrPath = str | Path


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, root: StrPath = ".") -> Workspace:
        path = Path(root).expanduser().resolve()
        if not (path / "registry").is_dir():
            raise InputError(
                f"{path} is not a flipwatch workspace: it has no registry/ folder. "
                "Make one with `flipwatch init DIR`, or name one with `flipwatch -C DIR`."
            )
        return cls(path)

    @property
    def registry(self) -> Path:
        return self.root / "registry"

    @property
    def transforms(self) -> Path:
        return self.root / "transforms"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def cache(self) -> Path:
        return self.data / "cache"

    @property
    def images(self) -> Path:
        """Each image lies here under the SHA-256 of its bytes."""
        return self.data / "images"

    def find(self, path: StrPath) -> Path:
        """A file that the user named: relative to the workspace, or else to the current folder."""
        given = Path(path).expanduser()
        inside = self.root / given
        return given.resolve() if not inside.exists() and given.exists() else inside

    def name_of(self, path: Path) -> str:
        """A file's path within the workspace, which stays the same when the workspace moves."""
        path = path.parent.resolve() / path.name
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()
