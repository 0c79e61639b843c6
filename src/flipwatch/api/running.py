"""Run a configuration, estimate it, or judge a run again."""

from collections.abc import Callable

from flipwatch.config import find_config
from flipwatch.errors import InputError
from flipwatch.pipeline.estimate import RunEstimate, estimate
from flipwatch.pipeline.finish import RunResult
from flipwatch.pipeline.job import Job
from flipwatch.pipeline.launch import resume_run, start_run
from flipwatch.pipeline.rejudge import rejudge_run
from flipwatch.store.runs import Store
from flipwatch.workspace import StrPath, Workspace

DEFAULT_CONFIG = "configs/quickstart.yaml"


def run(
    config: StrPath | None = None,
    *,
    resume: str | None = None,
    only: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    workspace: StrPath = ".",
) -> RunResult:
    """Put every variant to every model, and store the judged replies.

    `resume` names a run to finish, by default under its own configuration. `only` retests one
    prompt with its bundle, or one attack. `progress` is told the stage, how much of it is done,
    and its size.
    """
    place = Workspace.open(workspace)
    if resume is None:
        return start_run(place, find_config(place, config or DEFAULT_CONFIG), only, progress)
    if only is not None:
        raise InputError("A resumed run keeps its prompts. Give --resume or --only, not both.")
    stored = Store(place).resolve(resume)
    path = find_config(place, config or stored.manifest.config_name)
    return resume_run(place, stored, path, progress)


def dry_run(
    config: StrPath | None = None,
    *,
    only: str | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    workspace: StrPath = ".",
) -> RunEstimate:
    """Make and cache a run's variants, and count its calls. No model under test is opened."""
    place = Workspace.open(workspace)
    job = Job.open(place, find_config(place, config or DEFAULT_CONFIG), only)
    job.progress = progress
    return estimate(job)


def rejudge(
    run: str = "latest",
    *,
    config: StrPath | None = None,
    judge: str | None = None,
    workspace: StrPath = ".",
) -> RunResult:
    """Judge stored replies again. The new verdicts count, and the old ones are kept.

    The judge is the one named, or else that of `config`, by default the run's own file as it
    stands today. Replies that this judge has already read are not read again.
    """
    place = Workspace.open(workspace)
    stored = Store(place).resolve(run)
    path = find_config(place, config or stored.manifest.config_name)
    return rejudge_run(place, stored, path, judge)
