"""`doctor`."""

from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

import typer

from flipwatch.cli.output import Format, FormatOption, print_table, say
from flipwatch.errors import InputError, some

app = typer.Typer()


@app.command()
def doctor(
    context: typer.Context,
    config: Annotated[Path, typer.Argument()] = Path("configs/quickstart.yaml"),
    form: FormatOption = Format.TABLE,
) -> None:
    """Try each model of a configuration with one call, and explain what is wrong."""
    from flipwatch.api.doctor import doctor as try_models

    table = try_models(config, workspace=context.obj)
    rows = table.to_pylist()
    if form is Format.TABLE:
        for row in rows:
            _describe(row)
    else:
        print_table(table, form)
    if failed := [row["model"] for row in rows if row["result"] == "failed"]:
        raise InputError(f"A run would fail on: {some(failed)}.")


def _describe(row: dict[str, Any]) -> None:
    took = "" if row["latency_ms"] is None else f" in {row['latency_ms']:.0f} ms"
    version = f", as {row['model_version']}" if row["model_version"] else ""
    say(f"{row['model']} ({row['provider']}): {row['result']}{took}{version}")
    if row["finding"]:
        say(f"  {row['finding']}")
    if row["response"]:
        say(f"  It said: {shorten(row['response'], 160, placeholder=' ...')}")
