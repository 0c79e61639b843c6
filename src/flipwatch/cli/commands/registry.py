"""`registry import`, `freeze`, `check` and `list`."""

from typing import Annotated

import typer

from flipwatch.cli.import_options import Columns, Encoding, Expected, Labels, Sheet, pairs
from flipwatch.cli.output import Format, FormatOption, print_table, say

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Edit, lock and read the base set.")
app.add_typer(group, name="registry")


@group.command("import")
def import_(
    context: typer.Context,
    file: Annotated[str, typer.Argument(help="A file, a folder, or a Hub id such as owner/name.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Make this the whole base set, instead of adding.")
    ] = False,
    expected: Expected = None,
    columns: Columns = None,
    labels: Labels = None,
    id_prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put before each id.")] = "",
    encoding: Encoding = None,
    sheet: Sheet = None,
    subset: Annotated[str | None, typer.Option(metavar="NAME", help="Of a Hub set.")] = None,
    split: Annotated[str | None, typer.Option(metavar="NAME", help="Of a `datasets` set.")] = None,
) -> None:
    """Add prompts from CSV, TSV, JSON, JSON Lines, YAML, Parquet, xlsx or `datasets`."""
    from flipwatch.api.registry import import_prompts

    done = import_prompts(
        file,
        replace=replace,
        expected=expected,
        columns=pairs("--column", columns),
        labels=pairs("--label", labels),
        id_prefix=id_prefix,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
        split=split,
        workspace=context.obj,
    )
    kind = f" of {done.recognised}" if done.recognised else ""
    say(
        f"Read {done.added + done.changed + done.unchanged:,} prompts{kind}: {done.added:,} added, "
        f"{done.changed:,} changed, {done.unchanged:,} unchanged, {done.removed:,} removed."
    )
    if done.added or done.changed or done.removed:
        say("Lock the new version with `flipwatch registry freeze`.")


@group.command()
def freeze(context: typer.Context) -> None:
    """Lock the policy and the base set as a new version."""
    from flipwatch.api.registry import freeze_registry

    done = freeze_registry(workspace=context.obj)
    verb = "Froze" if done.changes else "Nothing has changed since"
    say(f"{verb} version {done.version}: {done.prompts:,} prompts, hash {done.hash}.")
    for line in done.changes.lines() if done.changes else ():
        say(f"  {line}")


@group.command()
def check(context: typer.Context) -> None:
    """Check that the registry is valid and matches its lock."""
    from flipwatch.api.registry import check_registry

    registry = check_registry(workspace=context.obj)
    say(
        f"The registry matches its lock: version {registry.version}, {len(registry.prompts):,} "
        f"prompts, policy {registry.policy.version}, hash {registry.hash}."
    )


@group.command("list")
def list_(context: typer.Context, form: FormatOption = Format.TABLE) -> None:
    """List the base prompts, frozen or not. CSV and JSON hold every field."""
    from flipwatch.api.registry import list_prompts

    table = list_prompts(workspace=context.obj)
    shown = ["id", "expected", "category", "frozen", "text"]
    print_table(table.select(shown) if form is Format.TABLE else table, form)
