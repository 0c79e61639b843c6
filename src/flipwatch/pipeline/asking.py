"""Set a shard to work on what the store still lacks."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from flipwatch.config import ModelConfig
from flipwatch.models import Caller, open_model
from flipwatch.pipeline.active import stop_file
from flipwatch.pipeline.driver import Driver
from flipwatch.pipeline.job import Job
from flipwatch.pipeline.shard import Part, Shard, pending_calls
from flipwatch.store.ledger import Ledger, Spent, read_ledger
from flipwatch.store.parquet import read_rows
from flipwatch.store.rows import prompt_from
from flipwatch.store.runs import Run


def open_caller(job: Job, model: ModelConfig, spent: Spent) -> Caller:
    return open_model(
        model,
        job.workspace,
        seed=job.config.seed,
        share=job.config.runner.shards,
        spent_calls=spent.calls,
        spent_cost=spent.cost,
    )


def ask_part(job: Job, run: Run, name: str, part: Part) -> str | None:
    model = job.config.model_named(name)
    ledger = read_ledger(run, name)
    caller = job.callers.pop(name, None) or open_caller(job, model, _spent(run, ledger, part))
    prompts = {prompt.id: prompt for prompt in job.prompts}
    if any(row["used"] for row in read_rows(run, "attacks", ["used"])):
        prompts = {row["prompt_id"]: prompt_from(row) for row in read_rows(run, "prompts")}
    shard = Shard(
        run, name, prompts, job.judge, lambda: job.stop.is_set() or stop_file(run).exists()
    )
    driver = Driver(caller, model, job.config, job.workspace.images)
    calls = pending_calls(run, model, part, job.config.samples, ledger)
    return asyncio.run(shard.work(caller, driver, calls))


def _spent(run: Run, ledger: Ledger, part: Part) -> Spent:
    """What is left of a cap is divided evenly, so a restarted shard's own use counts for all."""
    earlier = ledger.spent[None]
    own = [
        ledger.spent[row["variant_id"]]
        for row in read_rows(run, "variants", ("variant_id", "request_id"))
        if row["variant_id"] in ledger.spent and part.owns(row["request_id"])
    ]
    return Spent(
        earlier.calls + part.count * sum(spent.calls for spent in own),
        earlier.cost + part.count * sum(spent.cost for spent in own),
    )


def rows_stored(run: Run) -> Iterator[int]:
    """Each value is how many rows are done. Files are counted, so any runner's work shows."""
    sizes: dict[Path, int] = {}

    def in_files() -> int:
        files = run.files("replies")
        for path in files:
            if path not in sizes:
                with suppress(FileNotFoundError):
                    sizes[path] = pq.read_metadata(path).num_rows
        return sum(sizes.get(path, 0) for path in files)

    ledgers = [read_ledger(run, model) for model in run.manifest.planned]
    offset = sum(len(ledger.attempts) - len(ledger.errors) for ledger in ledgers) - in_files()
    total = sum(run.manifest.planned.values())
    return iter(lambda: min(total, offset + in_files()), None)
