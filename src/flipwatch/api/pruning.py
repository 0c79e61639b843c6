"""Drop old replies' text."""

import logging
from datetime import UTC, datetime, timedelta

import pyarrow as pa

from flipwatch.analysis import summarise
from flipwatch.errors import InputError
from flipwatch.store.prune import has_text, prune_run
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import StrPath, Workspace

log = logging.getLogger(__name__)

_SCHEMA = pa.schema({"run_id": pa.string(), "bytes_before": pa.int64(), "bytes_after": pa.int64()})


def prune(*, older_than: float = 90, dry_run: bool = False, workspace: StrPath = ".") -> pa.Table:
    """Drop the replies' text from runs begun over `older_than` days ago. Their rates stay.

    A baseline is never touched, nor a run that is being written.
    """
    if not 0 <= older_than <= 36_500:
        raise InputError("--older-than is a number of days, from 0 to 36500.")
    store = Store(Workspace.open(workspace))
    runs = store.runs()
    series = {run.manifest.config_name for run in runs}
    baselines = {baseline.id for name in series if (baseline := store.baseline(name))}
    cutoff = datetime.now(UTC) - timedelta(days=older_than)
    pruned = []
    for run in runs:
        if datetime.fromisoformat(run.manifest.started_at) >= cutoff or run.state == "running":
            continue
        if run.id in baselines:
            log.info(f"Run {run.id} is a baseline, and stays whole.")
        elif has_text(run):
            before = _size(run)
            if not dry_run:
                with run.locked():
                    prune_run(run)
                    summarise(run)
            after = None if dry_run else _size(run)
            pruned.append({"run_id": run.id, "bytes_before": before, "bytes_after": after})
    return pa.Table.from_pylist(pruned, _SCHEMA)


def _size(run: Run) -> int:
    return sum(path.stat().st_size for path in run.path.rglob("*.parquet"))
