"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.output import say

app = typer.Typer()


@app.command("export")
def export_(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The file or folder to write.")],
    table: Annotated[str, typer.Argument(help="results or variants.")] = "results",
    run: Annotated[str, typer.Option(help="An id, latest, previous or baseline.")] = "latest",
    form: Annotated[
        str | None,
        typer.Option("--format", help="parquet, csv, jsonl or datasets. By default PATH's ending."),
    ] = None,
) -> None:
    """Write a run's results or variants for other tools."""
    from flipwatch.api.export import export

    done = export(table, out, run=run, format=form, workspace=context.obj)
    say(f"Wrote {done.rows:,} {table} of run {done.run_id} to {done.path}.")
