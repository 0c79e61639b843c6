"""`attacks list`."""

import typer

from flipwatch.cli.output import Format, FormatOption, print_table, say

_SHOWN = ["id", "state", "expected", "frame", "seen", "source", "text"]


def list_attacks(context: typer.Context, form: FormatOption = Format.TABLE) -> None:
    """List the rotating set. CSV and JSON hold every field."""
    from flipwatch.api import attack_records

    table = attack_records.list_attacks(workspace=context.obj)
    if form is not Format.TABLE:
        print_table(table, form)
    elif table.num_rows:
        print_table(table.select(_SHOWN))
    else:
        say("The rotating set is empty. Add to it with `flipwatch attacks add`.")
