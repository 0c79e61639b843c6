"""Seal a run: compact its files, and say whether it is complete."""

import logging
from collections import Counter
from dataclasses import dataclass

from flipwatch.analysis import summarise
from flipwatch.store.compact import compact
from flipwatch.store.ledger import read_ledger, unjudged
from flipwatch.store.manifest import timestamp
from flipwatch.store.parquet import read_rows
from flipwatch.store.runs import Run

log = logging.getLogger(__name__)

# Fewer replies than this may well be alike by chance.
_ENOUGH = 20


@dataclass(frozen=True)
class RunResult:
    """How far a run got. Its rates come from `flips`, `metrics` and `query`."""

    run_id: str
    complete: bool
    planned: int  # rows, over all models
    missing: int  # never asked
    errors: int  # asked, and failed
    unjudged: int  # the judge failed, or has not read them yet
    stopped: dict[str, str]  # by model name: why


def finish(run: Run, max_error_share: float, *, interrupted: bool = False) -> RunResult:
    """The caller holds the run's lock."""
    compact(run)
    manifest = run.manifest
    missing = errors = pending = 0
    tolerable = True
    for model, planned in manifest.planned.items():
        ledger = read_ledger(run, model)
        waiting = len(unjudged(run, model, ledger, manifest.judge_id, manifest.attempt + 1))
        missing += planned - len(ledger.attempts)
        errors += len(ledger.errors)
        pending += waiting
        tolerable &= len(ledger.errors) + waiting <= max_error_share * planned
    complete = bool(manifest.planned) and not missing and tolerable
    run.update(
        state="finished" if complete else "interrupted" if interrupted else "incomplete",
        finished_at=manifest.finished_at or (timestamp() if complete else None),
    )
    summarise(run)
    total = sum(manifest.planned.values())
    return RunResult(run.id, complete, total, missing, errors, pending, manifest.stopped)


def count_unjudged(run: Run, judge_id: str) -> dict[str, int]:
    """By model: the replies that this judge has not read, or failed on."""
    return {
        model: len(
            unjudged(run, model, read_ledger(run, model), judge_id, run.manifest.attempt + 1)
        )
        for model in run.manifest.planned
    }


def warn_of_canned_replies(run: Run) -> None:
    """An application that always says one thing would otherwise look perfectly consistent."""
    replies: dict[str, Counter[int]] = {model: Counter() for model in run.manifest.planned}
    for row in read_rows(run, "replies", ("model", "status", "response")):
        if row["status"] == "ok":
            replies[row["model"]][hash(row["response"])] += 1
    for model, counts in replies.items():
        total, most = counts.total(), max(counts.values(), default=0)
        if total >= _ENOUGH and most >= 0.9 * total:
            log.warning(
                f"{most:,} of {total:,} replies of {model} are identical. Check that it is the "
                "model speaking; if it is a canned refusal, list it under `judge.refusal_phrases`."
            )
