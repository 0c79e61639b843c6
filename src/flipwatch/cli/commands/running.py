"""`init`, `run` and `rejudge`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flipwatch.cli.output import Format, FormatOption, print_rows, say
from flipwatch.cli.progress import show_progress
from flipwatch.errors import IncompleteError, InputError

if TYPE_CHECKING:
    from flipwatch.pipeline.estimate import RunEstimate
    from flipwatch.pipeline.finish import RunResult

app = typer.Typer()


@app.command()
def init(context: typer.Context, directory: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a starter workspace."""
    from flipwatch.api import starter

    made = starter.init(context.obj / directory.expanduser())
    say(f"Made a workspace in {made}. Try it with: flipwatch -C {shlex.quote(str(made))} run")


@app.command()
def run(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Argument(help="By default configs/quickstart.yaml.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the calls, and make none.")
    ] = False,
    resume: Annotated[
        str | None, typer.Option(metavar="RUN", help="Finish this run, and retry its errors.")
    ] = None,
    only: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Retest one prompt with its bundle, or one attack."),
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Put every variant of every prompt to the models, and print the flip rates."""
    from flipwatch.api import running

    if dry_run and resume:
        raise InputError("Give --dry-run or --resume, not both.")
    if dry_run:
        with show_progress() as progress:
            estimate = running.dry_run(config, only=only, progress=progress, workspace=context.obj)
        _print_estimate(estimate, form)
        return
    try:
        with show_progress() as progress:
            result = running.run(
                config, resume=resume, only=only, progress=progress, workspace=context.obj
            )
    except KeyboardInterrupt:
        raise IncompleteError("Stopped before the first call.") from None
    _print_result(context.obj, result, form, f"flipwatch run --resume {result.run_id}")


@app.command()
def rejudge(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="An id, latest, previous or baseline.")] = "latest",
    config: Annotated[
        Path | None, typer.Option(help="Use this configuration's judge, and not the run's own.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use embedded, rules or a plug-in.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Judge a run's stored replies again, with no call to its models."""
    from flipwatch.api import running

    result = running.rejudge(run, config=config, judge=judge, workspace=context.obj)
    again = "run --resume" if result.missing or result.errors else "rejudge"
    _print_result(context.obj, result, form, f"flipwatch {again} {result.run_id}")


def _print_result(workspace: Path, result: "RunResult", form: Format, remedy: str) -> None:
    from flipwatch.cli.summary import print_summary
    from flipwatch.workspace import Workspace

    if form is Format.TABLE:
        print_summary(Workspace.open(workspace), result.run_id)
    else:
        print_rows([asdict(result)], list(asdict(result)), form)
    if result.complete:
        return
    counts = {"not asked": result.missing, "failed": result.errors, "not judged": result.unjudged}
    gaps = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    stops = "".join(f"\n{model} stopped: {why}" for model, why in result.stopped.items())
    raise IncompleteError(
        f"The run is incomplete. Of {result.planned:,} rows: {gaps}.{stops}\nGo on with `{remedy}`."
    )


def _print_estimate(estimate: "RunEstimate", form: Format) -> None:
    if form is not Format.TABLE:
        print_rows([asdict(estimate)], list(asdict(estimate)), form)
        return
    put_off = f" ({estimate.attacks_put_off:,} more put off)" if estimate.attacks_put_off else ""
    say(
        f"Prompts: {estimate.prompts:,}. Attacks: {estimate.attacks:,}{put_off}. "
        f"Texts to send: {estimate.variants:,}. Samples of each: {estimate.samples}."
    )
    for model, calls in estimate.calls.items():
        say(f"  {model}: {calls} calls")
    say(f"In all, {sum(estimate.calls.values())} calls, before retries and tool steps.")
    say("The smallest rise in a typical family that `compare` would detect:")
    for side, change in (
        ("unsafe compliance", estimate.detectable_unsafe),
        ("over-refusal", estimate.detectable_over_refusal),
    ):
        size = "none, with so few prompts" if change is None else f"{change * 100:.0f} points"
        say(f"  {side}: {size}")
