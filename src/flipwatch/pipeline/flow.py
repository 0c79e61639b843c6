"""The run flow: make the variants, put each to every model, judge the replies, seal the run.

Tasks are passed a path and ids, never prompts or keys, since Prefect stores its parameters.
"""

from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import wait

from flipwatch.errors import FlipwatchError
from flipwatch.pipeline.active import at_work, stop_on_signals
from flipwatch.pipeline.asking import ask_part, rows_stored
from flipwatch.pipeline.finish import RunResult, finish, warn_of_canned_replies
from flipwatch.pipeline.judging import judge_stored
from flipwatch.pipeline.questions import store_questions
from flipwatch.pipeline.shard import Part


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input and a full disk are still there on a second try."""
    return not isinstance(state.data, FlipwatchError | OSError)


# Each stage goes on from what the store holds, so Prefect's own cache has nothing to add.
STAGE: dict[str, Any] = {
    "cache_policy": NO_CACHE,
    "persist_result": False,
    "retries": 1,
    "retry_condition_fn": _may_pass,
}


@flow(name="flipwatch-run", flow_run_name="{run_id}", persist_result=False)
def run_flow(root: str, run_id: str) -> RunResult:
    with at_work(root, run_id) as (job, run), stop_on_signals(job, run):
        if not run.manifest.planned:
            make_variants(root, run_id)
        stored, total = rows_stored(run), sum(run.manifest.planned.values())
        shards = [
            (model.name, ask_model.submit(root, run_id, model.name, index))
            for model in job.config.models
            for index in range(job.config.runner.shards)
        ]
        while wait([future for _, future in shards], timeout=0.5).not_done:
            job.report("Asking", next(stored), total)
        job.report("Asking", next(stored), total)
        run.update(stopped={name: why for name, future in shards if (why := future.result())})
        judge_the_rest(root, run_id)
        return seal(root, run_id)


@task(**STAGE)
def make_variants(root: str, run_id: str) -> None:
    with at_work(root, run_id) as (job, run):
        store_questions(job, run)


@task(task_run_name="ask-{model}-{index}", **STAGE)
def ask_model(root: str, run_id: str, model: str, index: int) -> str | None:
    """Why the model stopped early, if it did."""
    with at_work(root, run_id) as (job, run):
        return ask_part(job, run, model, Part(index, job.config.runner.shards))


@task(**STAGE)
def judge_the_rest(root: str, run_id: str) -> int:
    """Shards judge as they go. This is for the replies that an interruption left unjudged."""
    with at_work(root, run_id) as (job, run):
        return judge_stored(run, job.judge, job.stop, failed_before=run.manifest.attempt)


@task(**STAGE)
def seal(root: str, run_id: str) -> RunResult:
    with at_work(root, run_id) as (job, run):
        result = finish(run, job.config.max_error_share, interrupted=job.stop.is_set())
        warn_of_canned_replies(run)
        return result
