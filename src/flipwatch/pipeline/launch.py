"""Start or resume a run: check all that can be checked, then hand it to the flow."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flipwatch.config import Config
from flipwatch.errors import FlipwatchError, IncompleteError, InputError
from flipwatch.judges.identity import with_scoring
from flipwatch.models.blocking import run_to_end
from flipwatch.pipeline.active import activated
from flipwatch.pipeline.asking import open_caller
from flipwatch.pipeline.finish import RunResult, finish
from flipwatch.pipeline.job import CannotResumeError, Job, Progress
from flipwatch.pipeline.server import prefect_api
from flipwatch.store.ledger import Spent, read_ledger
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)


def start_run(
    workspace: Workspace, config_path: Path, only: str | None, progress: Progress | None
) -> RunResult:
    job = Job.open(workspace, config_path, only)
    with _ready(job, None, progress), Store(workspace).create(job.manifest()) as run:
        return _execute(job, run)


def resume_run(
    workspace: Workspace, run: Run, config_path: Path, progress: Progress | None
) -> RunResult:
    with run.locked():
        if run.manifest.pruned_at:
            raise CannotResumeError(
                f"Run {run.id} was pruned, and cannot be resumed. Start a new run."
            )
        job = Job.open(workspace, config_path, run.manifest.only)
        job.check_same(run)
        with _ready(job, run, progress):
            job.check_same(run)
            judge_id = with_scoring(job.judge.id)
            if judge_id != run.manifest.judge_id:
                log.warning("The judge is a newer one, so the stored replies are judged again.")
            run.update(
                judge_id=judge_id,
                meaning_id=run.manifest.meaning_id if run.manifest.planned else job.meaning_id,
                state="running",
                attempt=run.manifest.attempt + 1,
                stopped={},
                config=job.config.public(),
            )
            return _execute(job, run)


@contextmanager
def _ready(job: Job, run: Run | None, progress: Progress | None) -> Iterator[None]:
    """Open the models, and then Prefect: a model that cannot be had leaves nothing behind."""
    job.progress = progress
    _check_runner(job.config)
    with ExitStack() as stack:
        stack.callback(_close_unused, job)
        for model in job.config.models:
            used = read_ledger(run, model.name).spent.values() if run else []
            spent = Spent(sum(each.calls for each in used), sum(each.cost for each in used))
            caller = job.callers[model.name] = open_caller(job, model, spent)
            if job.config.tools and caller.describe().get("tools") is False:
                raise InputError(
                    f"The model {model.name!r} cannot call tools: its chat template has none. "
                    "Choose another model, or remove `tools` from the configuration."
                )
        api = stack.enter_context(prefect_api(job.workspace))
        stack.enter_context(api.connected())
        yield


def _close_unused(job: Job) -> None:
    while job.callers:
        run_to_end(job.callers.popitem()[1].aclose())


def _execute(job: Job, run: Run) -> RunResult:
    from flipwatch.pipeline.flow import run_flow

    flow: Any = run_flow
    if job.config.runner.kind == "dask":
        _close_unused(job)  # each worker opens its own
        flow = run_flow.with_options(task_runner=_dask_runner(job.config))
    resume = f"`flipwatch run --resume {run.id}`"
    try:
        with activated(job, run):
            result: RunResult = flow(str(job.workspace.root), run.id)
    except Exception as raised:
        error = job.failure or raised
        if isinstance(error, InputError) and not run.files("replies"):
            shutil.rmtree(run.path)
            raise error from None
        if isinstance(error, OSError):
            raise IncompleteError(
                f"Cannot write run {run.id}: {error.strerror or error}. What was stored is kept. "
                f"Free some space in {job.workspace.data}, then go on with {resume}."
            ) from None
        if not isinstance(error, FlipwatchError):
            raise
        finish(run, job.config.max_error_share, interrupted=isinstance(error, IncompleteError))
        raise IncompleteError(f"{error} Go on with {resume}.") from None
    return result


def _check_runner(config: Config) -> None:
    if config.runner.kind != "dask":
        return
    if find_spec("prefect_dask") is None:
        raise InputError('The Dask runner needs an extra. In the checkout: pip install ".[dask]"')
    address = config.runner.address or "localhost"
    host = urlsplit(address if "//" in address else f"//{address}").hostname
    if host not in ("localhost", "127.0.0.1", "::1") and not os.environ.get("PREFECT_API_URL"):
        raise InputError(
            "Workers on other machines cannot reach a temporary Prefect server. "
            "Set PREFECT_API_URL to one that they can."
        )


def _dask_runner(config: Config) -> Any:
    from prefect_dask.task_runners import DaskTaskRunner

    if config.runner.address:
        return DaskTaskRunner(address=config.runner.address)
    return DaskTaskRunner(
        cluster_kwargs={
            "n_workers": config.runner.workers,
            "threads_per_worker": len(config.models),  # so that the models run side by side
            "host": "127.0.0.1",
            "dashboard_address": None,
            "silence_logs": 50,
        }
    )
