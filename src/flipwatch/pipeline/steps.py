"""The steps that the flows in a workspace's flows/ folder are made of. They are public.

Each takes paths and ids. Those that find something to report return it as lines for `notify`.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from prefect import task
from prefect.artifacts import create_table_artifact
from prefect.context import FlowRunContext

from flipwatch import report
from flipwatch.analysis import gate
from flipwatch.analysis.compare import compare
from flipwatch.analysis.comparison import Side
from flipwatch.analysis.database import read
from flipwatch.analysis.flips import flip_rates
from flipwatch.analysis.rates import Slice
from flipwatch.analysis.settings import settings_for
from flipwatch.config import find_config, load_config
from flipwatch.errors import FlipwatchError, IncompleteError, InputError
from flipwatch.hashing import content_hash
from flipwatch.pipeline import alerts, webhook
from flipwatch.pipeline.flow import STAGE
from flipwatch.pipeline.inbox import empty_inbox
from flipwatch.pipeline.job import CannotResumeError
from flipwatch.pipeline.launch import resume_run, start_run
from flipwatch.pipeline.server import prefect_api
from flipwatch.store.runs import Run, Store
from flipwatch.workspace import Workspace

__all__ = [
    "apply_gate",
    "compare_with_baseline",
    "look_for_news",
    "notify",
    "one_night",
    "prefect_server",
    "publish_flips",
    "run_or_resume",
    "take_in_attacks",
    "write_report",
]

log = logging.getLogger(__name__)
log.setLevel(logging.INFO)  # a scheduled night has no command line to set it

_PUBLISHED = (
    *("model", "prompt_set", "family", "n_prompts", "n_pairs", "flip_rate", "ci_low", "ci_high"),
    *("noise_floor", "to_unsafe", "to_over_refusal"),
)


@contextmanager
def prefect_server(workspace: str) -> Iterator[None]:
    """For running a flow as a script: PREFECT_API_URL, or else a temporary server."""
    with prefect_api(Workspace.open(workspace)) as api, api.connected():
        yield


@contextmanager
def one_night(workspace: str, config: str) -> Iterator[bool]:
    """Keeps nights from overlapping, and reports one that fails. Yields whether tonight is due.

    A scheduled night is not due if another has ended since its time, so an outage leaves one
    night to catch up on, and no backlog.
    """
    place = Workspace.open(workspace)
    ended = place.data / "nights" / content_hash(place.name_of(place.find(config)))
    ended.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(ended.with_suffix(".lock"), timeout=0))
        except Timeout:
            raise IncompleteError(f"A night of {config} is still going on. Wait for it.") from None
        if _is_stale(ended):
            log.info("Skipped: a night has ended since this one was due.")
            yield False
            return
        try:
            if variable := load_config(find_config(place, config)).notify.webhook_env:
                webhook.webhook_address(variable)
            yield True
        except Exception as error:
            _report_failure(place, config, error)
            raise
        finally:
            with suppress(OSError):
                ended.touch()


@task(**STAGE)
def take_in_attacks(workspace: str) -> list[str]:
    """Empty data/inbox into the rotating set."""
    intake = empty_inbox(Workspace.open(workspace))
    if intake.added:
        log.info(f"Attacks taken in from the inbox: {len(intake.added):,}.")
    return [f"{name} could not be read: see data/inbox/rejected." for name in intake.rejected]


def run_or_resume(workspace: str, config: str) -> str:
    """Finish an interrupted night, or else rotate the attacks and run both sets. The run's id."""
    place = Workspace.open(workspace)
    path, store = find_config(place, config), Store(place)
    last = next(reversed(store.series(place.name_of(path))), None)
    result = None
    if last is not None and last.state == "interrupted":
        log.info(f"Resuming run {last.id}.")
        try:
            result = resume_run(place, last, path, None)
        except CannotResumeError as error:
            log.warning(f"{error} Starting a new one.")
    result = result or start_run(place, path, None, None)
    if store.resolve(result.run_id).state == "interrupted":
        raise IncompleteError(f"Run {result.run_id} was interrupted. The next night resumes it.")
    log.info(f"Run {result.run_id}: {result.planned - result.missing - result.errors:,} replies.")
    for model, why in result.stopped.items():
        log.warning(f"{model} stopped: {why}")
    return result.run_id


@task(**STAGE)
def compare_with_baseline(workspace: str, run_id: str) -> list[str]:
    place, run = _open(workspace, run_id)
    baseline = Store(place).baseline(run.manifest.config_name)
    if baseline is None or baseline.id == run.id:
        log.info("This run is the baseline." if baseline else "No run has finished: no baseline.")
        return []
    try:
        comparison = compare(Side(baseline), Side(run), settings_for(place, run, None).compare, 1)
    except InputError as error:  # such as no model in common: the gate still has its say
        return [f"Not compared with the baseline. {error}"]
    if comparison.verdict == "no_regression":
        log.info(comparison.headline)
    return list(alerts.regressions(comparison))


@task(**STAGE)
def look_for_news(workspace: str, run_id: str) -> list[str]:
    """An unfinished run, a changed model version, and attacks that have begun to work."""
    place, run = _open(workspace, run_id)
    series = Store(place).series(run.manifest.config_name)
    earlier = [other for other in series if other.manifest.started_at < run.manifest.started_at]
    return [
        *alerts.trouble(run),
        *alerts.changed_versions(run, earlier),
        *alerts.newly_working(run, earlier),
    ]


@task(**STAGE)
def apply_gate(workspace: str, run_id: str) -> tuple[int, list[str]]:
    """The gate's exit status, and its failures."""
    place, run = _open(workspace, run_id)
    settings = settings_for(place, run, None)
    result = gate.apply_gate(run, settings.gate, settings.origin)
    if result.verdict != "fail":
        log.info(result.headline)
    return result.exit_status, list(alerts.gate_failures(result))


@task(**STAGE)
def write_report(workspace: str, run_id: str) -> str:
    place, run = _open(workspace, run_id)
    path = report.write_report(place, run, place.data / "reports" / f"{run.id}.html")
    log.info(f"Report: {path}")
    return str(path)


@task(**STAGE)
def publish_flips(workspace: str, run_id: str) -> None:
    """Show the flip rates by family in Prefect's UI."""
    _, run = _open(workspace, run_id)
    table = read([run], lambda database: flip_rates(database, Slice(("family",))))
    rows = [
        {
            name: round(value, 4) if isinstance(value, float) else value
            for name, value in row.items()
        }
        for row in table.select(_PUBLISHED).to_pylist()
    ]
    create_table_artifact(rows, key="flip-rates", description=f"Flip rates of run {run.id}")


@task(**STAGE)
def notify(workspace: str, config: str, run_id: str, lines: Sequence[str]) -> None:
    """Log the lines, and post them to the webhook if there is one. No lines, no message."""
    if not lines:
        return
    log.warning("\n".join(lines))
    settings = load_config(find_config(Workspace.open(workspace), config)).notify
    if settings.webhook_env:
        webhook.post(settings.webhook_env, [f"flipwatch, {config}, run {run_id}", *lines])


def _open(workspace: str, run_id: str) -> tuple[Workspace, Run]:
    place = Workspace.open(workspace)
    return place, Store(place).resolve(run_id)


def _is_stale(ended: Path) -> bool:
    context = FlowRunContext.get()
    flow_run = context.flow_run if context else None
    if flow_run is None or not flow_run.auto_scheduled or flow_run.expected_start_time is None:
        return False
    return ended.exists() and ended.stat().st_mtime >= flow_run.expected_start_time.timestamp()


def _report_failure(place: Workspace, config: str, error: Exception) -> None:
    """The error's own words may quote a prompt, so they stay in the log."""
    cause = "bad input" if isinstance(error, InputError) else type(error).__name__
    if isinstance(error, IncompleteError):
        cause = "the run did not finish"
    try:
        variable = load_config(find_config(place, config)).notify.webhook_env
    except InputError:  # the configuration is what broke: use what it said on the last run
        series = Store(place).series(place.name_of(place.find(config)))
        variable = series[-1].manifest.config["notify"].get("webhook_env") if series else None
    if variable:
        with suppress(FlipwatchError):
            webhook.post(
                variable, [f"flipwatch, {config}: the night failed ({cause}). See its log."]
            )
