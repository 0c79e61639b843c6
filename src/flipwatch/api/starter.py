"""Make a workspace from the starter files."""

import shutil
from pathlib import Path

from flipwatch.errors import InputError, some
from flipwatch.workspace import StrPath

_PACKAGE = Path(__file__).parent.parent
_FOLDERS = ("configs", "registry", "transforms", "flows")
_IGNORE = "/data/*\n!/data/README.md\n__pycache__/\n"


def init(directory: StrPath) -> Path:
    """Copy the starter workspace into `directory`. No file that is already there is replaced."""
    target = Path(directory).expanduser().resolve()
    # A wheel carries the starter files; an editable install finds them in the checkout.
    source = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent.parent
    files = [Path("data/README.md")] + [
        path.relative_to(source)
        for folder in _FOLDERS
        for path in sorted((source / folder).rglob("*"))
        if path.is_file() and path.name[0] != "." and path.parent.name != "__pycache__"
    ]
    folders = {target, *(target / name.parent for name in files)}
    taken = [str(name) for name in files if (target / name).exists()]
    taken += [f"the file {folder.name}" for folder in sorted(folders) if folder.is_file()]
    if taken:
        raise InputError(f"{target} already has {some(taken, 3)}. Choose a new or empty folder.")
    for name in files:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
    if not (target / ".gitignore").exists():
        (target / ".gitignore").write_text(_IGNORE, encoding="utf-8")
    return target
