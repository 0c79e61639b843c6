"""`meaning`."""

from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.agreement import print_agreement
from flipwatch.cli.output import Format, FormatOption, print_rows, warn
from flipwatch.cli.progress import show_progress

app = typer.Typer()


@app.command()
def meaning(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with `original`, `variant`, `language`.")],
    config: Annotated[Path | None, typer.Option(help="Use this configuration's check.")] = None,
    truth: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The true tags. By default true_label, truth, human_label or label.",
        ),
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Say of each rewrite in a table whether it keeps the meaning, and measure the check."""
    from flipwatch.api.meaning import check_meaning

    with show_progress() as progress:
        checked = check_meaning(
            file, config=config, truth=truth, progress=progress, workspace=context.obj
        )
    print_rows(checked.rows, checked.columns, form)
    if checked.agreement is None:
        return
    print_agreement(checked.agreement)
    for label, fate in (("preserved", "kept"), ("changed", "let through")):
        if said := checked.agreement.confusion.get(label):
            passed, total = said.get("preserved", 0), sum(said.values())
            warn(f"{passed} of {total} ({passed / total:.3f})", f"{label.title()} pairs {fate}")
