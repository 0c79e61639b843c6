"""The runs that this process is working on, by which a task gets from ids to objects."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from flipwatch.errors import FlipwatchError, IncompleteError
from flipwatch.pipeline.job import Job
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import Workspace

_ACTIVE: dict[tuple[str, str], tuple[Job, Run]] = {}


@contextmanager
def activated(job: Job, run: Run) -> Iterator[None]:
    key = (str(job.workspace.root), run.id)
    _ACTIVE[key] = (job, run)
    stop_file(run).unlink(missing_ok=True)
    try:
        yield
    finally:
        del _ACTIVE[key]


@contextmanager
def at_work(root: str, run_id: str) -> Iterator[tuple[Job, Run]]:
    """On a Dask worker the job is opened afresh, from the shared workspace."""
    if (root, run_id) in _ACTIVE:
        job, run = _ACTIVE[root, run_id]
    else:
        workspace = Workspace.open(root)
        run = Store(workspace).resolve(run_id)
        config = workspace.root / run.manifest.config_name
        job = Job.open(workspace, config, run.manifest.only, worker=True)
        job.check_same(run)
    try:
        yield job, run
    except (FlipwatchError, OSError) as error:
        # Kept here because on a full disk Prefect may fail too, and hide the cause.
        job.failure = job.failure or error
        request_stop(job, run)
        raise


def stop_file(run: Run) -> Path:
    """How workers in other processes learn that the run is to stop."""
    return run.path / ".stop"


def request_stop(job: Job, run: Run) -> None:
    job.stop.set()
    if job.config.runner.kind != "local":
        with suppress(OSError):  # on a full disk their own writes stop them
            stop_file(run).touch()


@contextmanager
def stop_on_signals(job: Job, run: Run) -> Iterator[None]:
    """Ctrl-C and SIGTERM end the run in good order. A second one ends it at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(number: int, frame: object) -> None:
        if job.stop.is_set():
            os._exit(IncompleteError.exit_status)
        request_stop(job, run)
        os.write(2, b"\nStopping: saving the replies so far. Press Ctrl-C again to end at once.\n")

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
