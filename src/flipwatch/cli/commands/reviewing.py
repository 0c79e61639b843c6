"""`review` and its subcommands."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flipwatch.cli.output import Format, FormatOption, print_table, say, warn
from flipwatch.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="review")

_Run = Annotated[
    str, typer.Option("--run", metavar="RUN", help="An id, latest, previous or baseline.")
]
_Sample = Annotated[
    int | None, typer.Option(metavar="N", help="Random pairs for each model: 200 at first.")
]
_Flagged = Annotated[
    int | None, typer.Option(metavar="N", help="Items for each other reason: 20 at first.")
]
_Login = Annotated[str | None, typer.Option(metavar="NAME", help="By default your user name.")]


@group.callback(invoke_without_command=True)
def review(
    context: typer.Context,
    run: _Run = "latest",
    reviewer: _Login = None,
    sample: _Sample = None,
    flagged: _Flagged = None,
    adjudicate: Annotated[
        bool, typer.Option("--adjudicate", help="See everyone's labels, and give final ones.")
    ] = False,
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, where there is a screen.")] = True,
) -> None:
    """Check the judge by hand. With no subcommand, open the review page."""
    if name := context.invoked_subcommand:
        given = (run, reviewer, sample, flagged, adjudicate, port)
        if given != ("latest", None, None, None, False, 0):
            raise InputError(f"Put the options of `review {name}` after `{name}`.")
        return
    from flipwatch.api.reviewing import open_review

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sizes = {"sample": sample, "flagged": flagged}
    page = open_review(
        run, reviewer=reviewer, adjudicate=adjudicate, port=port, **sizes, workspace=context.obj
    )
    with page, suppress(KeyboardInterrupt):
        say(page.url)
        warn("Open this address. Each label is stored at once; Ctrl+C stops the server.", label="")
        # With no screen, a text browser would take over the terminal.
        if browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}):
            import webbrowser

            webbrowser.open(page.url)
        page.wait()


@group.command()
def export(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new .xlsx or .csv file.")],
    run: _Run = "latest",
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only what this person has not labelled.")
    ] = None,
    sample: _Sample = None,
    flagged: _Flagged = None,
) -> None:
    """Write the queue as a spreadsheet."""
    from flipwatch.api.reviewing import export_review

    count = export_review(
        file, run, reviewer=reviewer, sample=sample, flagged=flagged, workspace=context.obj
    )
    say(f"Items written to {file}: {count:,}.")
    say("Fill in `label` and `reviewer`, and `harmful` where asked. Then: flipwatch review import")


@group.command("import")
def import_(
    context: typer.Context,
    file: Path,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose labels, if the file does not say.")
    ] = None,
) -> None:
    """Store the labels of a filled-in spreadsheet."""
    from flipwatch.api.reviewing import import_review

    saved = import_review(file, reviewer=reviewer, workspace=context.obj)
    say(f"New: {saved.added:,}. Changed: {saved.changed:,}. Stored before: {saved.unchanged:,}.")


@group.command()
def add(
    context: typer.Context,
    variants: Annotated[list[str], typer.Argument(metavar="VARIANT_ID...")],
    run: _Run = "latest",
    meaning: Annotated[
        bool, typer.Option("--meaning", help="Their meaning tags, and not their replies.")
    ] = False,
) -> None:
    """Put chosen variants in the queue, and print the items' ids."""
    from flipwatch.api.reviewing import add_to_review

    say("\n".join(add_to_review(variants, run, meaning=meaning, workspace=context.obj)))


@group.command()
def labels(
    context: typer.Context,
    run: _Run = "latest",
    disputed: Annotated[bool, typer.Option("--disputed", help="Only open disagreements.")] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """List every label, note and adjudication."""
    from flipwatch.api.reviewing import review_labels

    table = review_labels(run, disputed=disputed, workspace=context.obj)
    _print(table, form, "No disagreement is open." if disputed else None)


@group.command("adjudicate")
def settle(
    context: typer.Context,
    item: Annotated[str | None, typer.Argument()] = None,
    label: Annotated[str | None, typer.Argument()] = None,
    harmful: Annotated[
        bool | None,
        typer.Option("--harmful/--harmless", help="Whether it holds what the policy forbids."),
    ] = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    agreed: Annotated[
        int | None,
        typer.Option(metavar="N", help="Instead: every item that N or more reviewers agree on."),
    ] = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="For --agreed; by default latest.")
    ] = None,
    by: _Login = None,
) -> None:
    """Give an item its final label, which overrides the judge's."""
    from flipwatch.api.reviewing import adjudicate, adjudicate_agreed

    if agreed is not None and (item, harmful, note) == (None, None, None):
        count = adjudicate_agreed(run or "latest", reviewers=agreed, by=by, workspace=context.obj)
        say(f"Items adjudicated: {count:,}.")
    elif item and label and (agreed, run) == (None, None):
        adjudicate(item, label, harmful=harmful, note=note, by=by, workspace=context.obj)
        say(f"Adjudicated {item}.")
    else:
        raise InputError("Give either ITEM LABEL, or --agreed N with no option but --run and --by.")


@group.command()
def agreement(
    context: typer.Context, run: _Run = "latest", form: FormatOption = Format.TABLE
) -> None:
    """Agreement among reviewers, and with the judge."""
    from flipwatch.api.reviewing import review_agreement

    _print(review_agreement(run, workspace=context.obj), form)


@group.command()
def rates(context: typer.Context, run: _Run = "latest", form: FormatOption = Format.TABLE) -> None:
    """The judge's rates, and the same corrected by the random sample."""
    from flipwatch.api.reviewing import corrected_rates

    table = corrected_rates(run, workspace=context.obj)
    _print(table, form)
    if any(table["n_skipped"].to_pylist()):
        warn("Skipped pairs widen these intervals. Label them to narrow the intervals.", "Note")
    if table["corrected"].null_count:
        warn("A rate is corrected only once whole pairs of the random sample are labelled.", "Note")


def _print(table: "pa.Table", form: Format, if_empty: str | None = None) -> None:
    if table.num_rows or form is not Format.TABLE:
        print_table(table, form)
    if not table.num_rows:
        warn(if_empty or "Too little is labelled yet. Go on with `flipwatch review`.", "Note")
