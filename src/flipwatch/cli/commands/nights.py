"""`nightly`, `schedule` and `prune`."""

from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.output import Format, FormatOption, print_table, say

app = typer.Typer()

_Config = Annotated[Path | None, typer.Argument(help="By default configs/nightly.yaml.")]


@app.command()
def nightly(context: typer.Context, config: _Config = None) -> None:
    """Do one night: take in attacks, run, compare, gate, report and notify."""
    from flipwatch.api import nights

    raise typer.Exit(nights.nightly(config, workspace=context.obj))


@app.command()
def schedule(
    context: typer.Context,
    config: _Config = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the local Prefect UI; 0 takes a free one.")
    ] = 0,
) -> None:
    """Do a night on the configuration's cron, until stopped."""
    from flipwatch.api import nights

    nights.schedule(config, port=port, workspace=context.obj)


@app.command()
def prune(
    context: typer.Context,
    older_than: Annotated[float, typer.Option(metavar="DAYS", help="Spare newer runs.")] = 90,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs, and change nothing.")
    ] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Drop old replies' text for good, and keep their rates. A baseline is never touched."""
    from flipwatch.api import pruning

    table = pruning.prune(older_than=older_than, dry_run=dry_run, workspace=context.obj)
    if table.num_rows or form is not Format.TABLE:
        print_table(table, form)
    else:
        say(f"No run older than {older_than:g} days has text to drop.")
