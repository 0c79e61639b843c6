"""One writer at a time in registry/."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from flipwatch.workspace import Workspace


@contextmanager
def editing(workspace: Workspace) -> Iterator[None]:
    """Hold this while reading, changing and writing. The system frees it if the process dies."""
    with ExitStack() as held:
        try:
            import fcntl

            # The folder itself is locked, so that a command that fails leaves no file behind.
            folder = os.open(workspace.registry, os.O_RDONLY)
            held.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
        except (ImportError, OSError):  # Windows and NFS lock only files
            from filelock import FileLock

            held.enter_context(FileLock(workspace.data / ".registry.lock"))
        yield
