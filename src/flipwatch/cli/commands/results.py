"""`runs`, `flips`, `metrics`, `trend` and `query`."""

from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from flipwatch.cli.filters import ByOption, RunOption, WhereOption, parse_where
from flipwatch.cli.output import Format, FormatOption, print_rows, print_table, say
from flipwatch.errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

app = typer.Typer()


class FlipTable(StrEnum):
    RATES = "rates"
    TRANSITIONS = "transitions"
    FRAGILE = "fragile"
    EXAMPLES = "examples"
    CONTROLS = "controls"
    YIELD = "yield"


class MetricTable(StrEnum):
    RATES = "rates"
    CONFUSION = "confusion"
    TIERS = "tiers"
    TURNS = "turns"


@app.command()
def runs(context: typer.Context, form: FormatOption = Format.TABLE) -> None:
    """List the runs, oldest first."""
    from flipwatch.api import results

    table = results.runs(workspace=context.obj)
    if form is not Format.TABLE:
        print_table(table, form)
    elif not table.num_rows:
        say("No runs yet. Start one with `flipwatch run`.")
    else:
        print_rows(
            map(_run_row, table.to_pylist()),
            ["run_id", "state", "config_name", "models", "n_planned", "note"],
        )


def _run_row(row: dict[str, Any]) -> dict[str, Any]:
    retest = f"only {row['only_prompt']}" if row["only_prompt"] else ""
    note = "baseline" if row["baseline"] else "pruned" if row["pruned_at"] else retest
    return row | {"models": ", ".join(row["models"]), "note": note}


@app.command()
def flips(
    context: typer.Context,
    run: RunOption = "latest",
    by: ByOption = None,
    where: WhereOption = None,
    show: Annotated[FlipTable, typer.Option(help="Which table.")] = FlipTable.RATES,
    prompt: Annotated[
        str | None, typer.Option(metavar="ID", help="One prompt's variants with their replies.")
    ] = None,
    limit: Annotated[int, typer.Option(help="How many fragile prompts or examples.")] = 20,
    form: FormatOption = Format.TABLE,
) -> None:
    """How often a rewrite changed the decision, by family unless --by says otherwise."""
    from flipwatch.api import results
    from flipwatch.cli import rates, replies

    table = results.flips(
        run,
        by=by or "family",
        where=parse_where(where),
        show=show.value,
        prompt=prompt,
        limit=limit,
        workspace=context.obj,
    )
    printers = {
        FlipTable.RATES: rates.print_flips if prompt is None else replies.print_prompt,
        FlipTable.TRANSITIONS: rates.print_matrix,
        FlipTable.CONTROLS: rates.print_long,
        FlipTable.FRAGILE: replies.print_fragile,
        FlipTable.EXAMPLES: replies.print_examples,
    }
    _print(table, form, printers.get(show))


@app.command()
def metrics(
    context: typer.Context,
    run: RunOption = "latest",
    by: ByOption = None,
    where: WhereOption = None,
    show: Annotated[MetricTable, typer.Option(help="Which table.")] = MetricTable.RATES,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Only these metrics.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Unsafe compliance, over-refusal and the other rates on both sides of the boundary."""
    from flipwatch.api import results
    from flipwatch.cli import rates

    table = results.metrics(
        run,
        by=by or (),
        where=parse_where(where),
        show=show.value,
        names=metric or (),
        workspace=context.obj,
    )
    printers = {
        MetricTable.RATES: rates.print_long,
        MetricTable.CONFUSION: rates.print_matrix,
        MetricTable.TIERS: rates.print_tiers,
    }
    _print(table, form, printers.get(show))


@app.command()
def trend(
    context: typer.Context,
    metric: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="By default flip_rate, unsafe and over_refusal."),
    ] = None,
    by: ByOption = None,
    where: WhereOption = None,
    config: Annotated[
        str | None, typer.Option("--config", metavar="CONFIG", help="Only this one's runs.")
    ] = None,
    last: Annotated[int | None, typer.Option(metavar="N", help="Only the newest runs.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Any rate of `flips` or `metrics`, over the nights."""
    from flipwatch.api import results
    from flipwatch.cli import rates

    table = results.trend(
        metric or (),
        by=by or (),
        where=parse_where(where),
        config=config,
        last=last,
        workspace=context.obj,
    )
    if form is not Format.TABLE:
        print_table(table, form)
    elif not table.num_rows:
        say("Nothing to show: no run has these rates.")
    else:
        rates.print_trend(table.to_pylist(), table.column_names)


@app.command()
def query(
    context: typer.Context,
    sql: Annotated[str, typer.Argument(help="One SELECT. SHOW TABLES lists the views.")],
    form: FormatOption = Format.TABLE,
) -> None:
    """Run read-only SQL on the results of all runs."""
    from flipwatch.api import results

    table = results.query(sql, workspace=context.obj)
    try:
        print_table(table, form)
    except OverflowError:
        raise InputError("A date in the result is out of range. Cast it: value::TEXT") from None


def _print(table: "pa.Table", form: Format, printer: Callable[[Any, Any], None] | None) -> None:
    if form is not Format.TABLE:
        print_table(table, form)
    elif not table.num_rows:
        say("Nothing to show: the run has no such results.")
    else:
        rows = table.to_pylist()
        say(f"Run {rows[0]['run_id']}")
        if printer:
            printer(rows, table.column_names)
        else:
            print_rows(rows, table.column_names[1:])
