"""`attacks list`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from flipwatch.cli.output import Format, FormatOption, print_rows, print_table, say
from flipwatch.errors import some


def list_attacks(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Option(help="Whose runs make the record. By default the latest run's.")
    ] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the rotating set, with each attack's state and record. CSV and JSON hold every field."""
    from flipwatch.api import attack_records

    table = attack_records.list_attacks(config=config, workspace=context.obj)
    if form is not Format.TABLE:
        print_table(table, form)
    elif table.num_rows:
        rows = [_shown(row) for row in table.to_pylist()]
        print_rows(rows, list(rows[0]))
    else:
        say("The rotating set is empty. Add to it with `flipwatch attacks add`.")


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    where = some(row["models"])
    if row["frame"] and row["prompt_ids"]:
        where += f": {some(row['prompt_ids'], 5)}"
    return {
        "id": row["id"],
        "state": row["state"],
        "worked": f"{row['nights_worked']} of {row['nights_run']}",
        "works on": where or None,
        "expected": "(frame)" if row["frame"] else row["expected"],
        "source": row["source"],
        "text": row["text"],
    }
