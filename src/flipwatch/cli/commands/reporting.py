"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.output import say

app = typer.Typer()


@app.command()
def report(
    context: typer.Context,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE", help="A .html page, or a .md summary for a pull request."),
    ],
    run: Annotated[str, typer.Argument(help="An id, latest, previous or baseline.")] = "latest",
    redact: Annotated[
        bool, typer.Option("--redact", help="Leave out all prompt and reply text.")
    ] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Write the summary to a file with no ending.")
    ] = False,
) -> None:
    """Write a run's report: one HTML file that works offline."""
    from flipwatch.api import reporting

    written = reporting.write_report(
        run, out=out, redact=redact, markdown=markdown, workspace=context.obj
    )
    say(f"Wrote {written}")
