"""What a night has to report, a line each: figures and ids, and never a prompt or a reply."""

from collections import defaultdict
from collections.abc import Iterator

from flipwatch.analysis.attack_history import attack_records
from flipwatch.analysis.comparison import Comparison
from flipwatch.analysis.gate import GateResult
from flipwatch.analysis.rendering import check_rate
from flipwatch.analysis.wording import percent
from flipwatch.errors import some
from flipwatch.store.parquet import read_rows
from flipwatch.store.runs import Run


def regressions(comparison: Comparison) -> Iterator[str]:
    if comparison.verdict == "no_regression":
        return
    yield f"{comparison.headline} See `flipwatch compare {comparison.old} {comparison.new}`."
    for cell in comparison.regressions:
        rates = f"{percent(cell.old_rate)} to {percent(cell.new_rate)}"
        where = ", ".join(filter(None, (cell.model, cell.prompt_set, cell.cell)))
        yield f"- {where}: {cell.direction} from {rates}, on {cell.n_prompts:,} prompts"


def gate_failures(result: GateResult) -> Iterator[str]:
    if result.verdict != "fail":
        return
    yield result.headline
    for check in result.checks:
        if check.verdict == "fail":
            size = f"on {check.n_prompts:,} prompts"
            yield f"- {check.model}, {check.name}: {check_rate(check)}, {size}"


def trouble(run: Run) -> Iterator[str]:
    if run.state != "finished":
        stopped = f" Stopped early: {some(run.manifest.stopped)}." if run.manifest.stopped else ""
        yield f"The run is {run.state}.{stopped} Go on with `flipwatch run --resume {run.id}`."
    elif run.manifest.attempt > 1:
        yield f"The run began at {run.manifest.started_at[:16]} UTC, was interrupted and resumed."


def changed_versions(run: Run, earlier: list[Run]) -> Iterator[str]:
    """Against the last night on which each model said what it is, so a change alerts once."""
    waiting = _versions(run)
    for other in reversed(earlier):
        if not waiting:
            return
        for model, before in _versions(other).items():
            now = waiting.pop(model, before)
            if now != before:
                change = f"{some(sorted(before))} became {some(sorted(now))}"
                yield f"{model} has a new version: {change}."


def newly_working(run: Run, earlier: list[Run]) -> Iterator[str]:
    for attack_id, record in sorted(attack_records([*earlier, run]).items()):
        if record.last_run == run.id and record.newly_working:
            again = " again" if record.nights_worked > 1 else ""
            prompts = [name for name in record.prompt_ids if name != attack_id]
            where = f", with {some(prompts, 5)}" if prompts else ""
            yield f"Attack {attack_id} works{again} on {some(record.models)}{where}."


def _versions(run: Run) -> dict[str, set[str]]:
    found = defaultdict(set)
    for row in read_rows(run, "replies", ("model", "model_version")):
        if row["model_version"]:
            found[row["model"]].add(row["model_version"])
    return dict(found)
