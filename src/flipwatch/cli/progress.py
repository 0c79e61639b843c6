"""A progress bar with the time left; where there is no terminal, a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from flipwatch.cli.output import console, warn

_LINE_EVERY = 30


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True),
        progress.TextColumn("left"),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=300,  # a local model answers in batches, far apart
    )
    tasks: dict[str, progress.TaskID] = {}

    def update(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = bar.add_task(stage, total=total, completed=done)
        bar.update(tasks[stage], completed=done)

    with bar:
        yield update


class _Lines:
    def __init__(self) -> None:
        self._began: dict[str, tuple[float, int]] = {}
        self._last = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage in self._began and now - self._last < _LINE_EVERY:
            return
        since, first = self._began.setdefault(stage, (now, done))
        left = ""
        if first < done < total:
            minutes, seconds = divmod(round((total - done) * (now - since) / (done - first)), 60)
            left = f", about {minutes}:{seconds:02} left"
        warn(f"{stage}: {done:,} of {total:,}{left}", label="")
        self._last = now
