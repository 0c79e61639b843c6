"""Empty the inbox folder into the rotating set. No file is ever deleted."""

import logging
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic
from flipwatch.prompts.attack_import import import_attack_file
from flipwatch.store.manifest import now
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)

_BEING_WRITTEN = (".tmp", ".part", ".crdownload")


@dataclass(frozen=True)
class Intake:
    added: tuple[str, ...]  # attack ids
    rejected: tuple[str, ...]  # file names


def empty_inbox(workspace: Workspace) -> Intake:
    inbox = workspace.data / "inbox"
    inbox.mkdir(parents=True, exist_ok=True)
    added: list[str] = []
    rejected: list[str] = []
    with FileLock(inbox / ".lock"):
        for path in sorted(inbox.iterdir()):
            if not path.is_file() or path.name[0] in ".~" or path.suffix in _BEING_WRITTEN:
                continue
            try:
                added += [attack.id for attack in import_attack_file(workspace, path).added]
            except InputError as error:
                kept = _move(path, inbox / "rejected")
                write_atomic(kept.with_name(f"{kept.name}.why.txt"), f"{error}\n")
                log.warning(f"{error} The file is now {kept}.")
                rejected.append(path.name)
            else:
                _move(path, inbox / "done")
    return Intake(tuple(added), tuple(rejected))


def _move(path: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return path.rename(folder / f"{now():%Y%m%d-%H%M%S-%f}-{path.name}")
