"""`compare`, `gate` and `accept`."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from flipwatch.cli.output import Format, FormatOption, print_rows, say, warn
from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic

app = typer.Typer()

ConfigOption = Annotated[
    str | None,
    typer.Option("--config", metavar="CONFIG", help="Use its settings, not the run's own."),
]
MarkdownOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also write the result as Markdown.")
]


class Rows(StrEnum):
    CELLS = "cells"
    CHANGES = "changes"


@app.command()
def compare(
    context: typer.Context,
    old: Annotated[str, typer.Argument(help="A run, RUN:MODEL, or a model of --run.")],
    new: Annotated[str, typer.Argument(help="The same.")],
    run: Annotated[
        str, typer.Option("--run", metavar="RUN", help="The run whose models OLD and NEW name.")
    ] = "latest",
    config: ConfigOption = None,
    show: Annotated[Rows, typer.Option(help="Which rows csv and json give.")] = Rows.CELLS,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many that broke, and were fixed: 5, or 1000 as rows."),
    ] = None,
    markdown: MarkdownOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Is NEW significantly worse than OLD? Exits 1 if so, and 3 if that cannot be told."""
    from flipwatch.analysis.comparison import Cell, Change
    from flipwatch.analysis.rendering import comparison_markdown
    from flipwatch.api import regression
    from flipwatch.cli.verdicts import print_comparison

    if limit is None:
        limit = 1000 if show is Rows.CHANGES else 5
    result = regression.compare(
        old, new, run=run, config=config, limit=limit, workspace=context.obj
    )
    _save(markdown, comparison_markdown(result))
    said = [*(f"Differs: {item}" for item in result.differences), *result.notes, result.headline]
    if form is Format.TABLE:
        print_comparison(result)
    elif show is Rows.CELLS:
        _print_records(result.cells, Cell, form, said)
    else:
        listed = f"Listed {len(result.changes):,} of {result.n_broke + result.n_fixed:,} changes."
        _print_records(result.changes, Change, form, [listed, *said])
    raise typer.Exit(result.exit_status)


@app.command()
def gate(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="An id, latest, previous or baseline.")] = "latest",
    config: ConfigOption = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the result as JUnit XML.")
    ] = None,
    markdown: MarkdownOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Apply the thresholds to a run. Exits 1 on a failure, and 3 on too little evidence."""
    from flipwatch.analysis.gate import Check
    from flipwatch.analysis.rendering import gate_junit, gate_markdown
    from flipwatch.api import regression
    from flipwatch.cli.verdicts import print_gate

    result = regression.gate(run, config=config, workspace=context.obj)
    _save(junit, gate_junit(result))
    _save(markdown, gate_markdown(result))
    if form is Format.TABLE:
        print_gate(result)
    else:
        _print_records(result.checks, Check, form, [*result.notes, result.headline])
    raise typer.Exit(result.exit_status)


@app.command()
def accept(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="An id, latest or previous.")],
) -> None:
    """Make a run the baseline that later runs of its configuration are compared with."""
    from flipwatch.api import regression

    say(f"Run {regression.accept(run, workspace=context.obj)} is now the baseline.")


def _save(path: Path | None, text: str) -> None:
    if path is None:
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.is_symlink() or (path.exists() and not path.is_file()):
        path.write_text(text, encoding="utf-8")  # such as /dev/stdout, which must not be replaced
    else:
        write_atomic(path, text)


def _print_records(records: Sequence[Any], kind: type, form: Format, notes: Sequence[str]) -> None:
    print_rows(map(asdict, records), [field.name for field in fields(kind)], form)
    for note in notes:
        warn(note, label="")
