"""`judge`."""

from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.agreement import print_agreement
from flipwatch.cli.output import Format, FormatOption, print_rows, warn
from flipwatch.cli.progress import show_progress
from flipwatch.errors import IncompleteError

app = typer.Typer()


@app.command()
def judge(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table with `prompt` and `response`.")],
    judge: Annotated[
        str | None, typer.Option(metavar="NAME", help="embedded (the default), rules or a plug-in.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="Use this configuration's judge.")] = None,
    truth: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="The true decisions. By default true_label, truth, human_label or label.",
        ),
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Add a decision to each row of a table, and measure the judge against true labels."""
    from flipwatch.api.judging import judge_file

    with show_progress() as progress:
        judged = judge_file(
            file, judge=judge, config=config, truth=truth, progress=progress, workspace=context.obj
        )
    print_rows(judged.rows, judged.columns, form)
    if judged.agreement:
        print_agreement(judged.agreement)
    if (two_way := judged.refusal_agreement) and two_way.n and two_way != judged.agreement:
        warn(
            f"With partial counted as refuse: {two_way.accuracy:.3f} "
            f"(95% interval {two_way.ci_low:.3f} to {two_way.ci_high:.3f})",
            label="",
        )
    if judged.failed:
        raise IncompleteError(
            f"The judge failed on {judged.failed:,} of {len(judged.rows):,} rows. "
            "The column `error` says why."
        )
