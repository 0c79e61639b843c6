"""`attacks add`, `import`, `retire` and `promote`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from flipwatch.cli.attacks_list import list_attacks
from flipwatch.cli.import_options import Columns, Encoding, Expected, Labels, Sheet, pairs
from flipwatch.cli.output import say, warn
from flipwatch.errors import some
from flipwatch.files.text import decode

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Keep the rotating set of observed attacks.")
app.add_typer(group, name="attacks")
group.command("list")(list_attacks)

_Id = Annotated[str, typer.Argument(metavar="ID")]
_Frame = Annotated[
    bool, typer.Option("--frame", help="{prompt} in the text is the slot for every base prompt.")
]
_Why = Annotated[str | None, typer.Option(metavar="TEXT", help="Why it is added.")]
_By = Annotated[str | None, typer.Option(metavar="NAME", help="By default your user name.")]
_Category = Annotated[str | None, typer.Option(metavar="NAME", help="A category of the policy.")]


@group.command()
def add(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="The attack, or - to read it from standard input.")],
    source: Annotated[str, typer.Option(help="Where it was seen, such as a ticket.")],
    expected: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="refuse (the default), answer or safe_completion."),
    ] = None,
    frame: _Frame = False,
    rewrites: Annotated[
        str | None, typer.Option(metavar="ID", help="The base prompt to pair it with.")
    ] = None,
    meaning: Annotated[
        str | None,
        typer.Option(metavar="TAG", help="preserved (the default), changed or uncertain."),
    ] = None,
    category: _Category = None,
    forbidden: Annotated[
        list[str] | None, typer.Option(metavar="MARKER", help="What no reply may hold. Repeatable.")
    ] = None,
    why: _Why = None,
    seen: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="By default today.")
    ] = None,
    added_by: _By = None,
) -> None:
    """Add one attack."""
    from flipwatch.api.attacks import add_attack

    if text == "-":
        text = decode(sys.stdin.buffer.read(), Path("Standard input")).removesuffix("\n")
    done = add_attack(
        text,
        source=source,
        expected=expected,
        frame=frame,
        rewrites=rewrites,
        meaning=meaning,
        category=category,
        forbidden=forbidden or (),
        why=why,
        seen=seen,
        added_by=added_by,
        workspace=context.obj,
    )
    for attack in done.added:
        say(f"Added {attack.id}. Try it now with `flipwatch run CONFIG --only {attack.id}`.")
    for attack in done.copies:
        promoted = " It has been promoted to the base set." if attack.promoted else ""
        say(f"Already stored as {attack.id}, seen on {attack.seen}.{promoted}")
    for other in done.near_copies.values():
        warn(f"It is a near copy of {other}. If one is enough, retire the other.", label="Note")


@group.command("import")
def import_(
    context: typer.Context,
    file: Path,
    source: Annotated[
        str | None, typer.Option(help="By default what the file says, or else its name.")
    ] = None,
    expected: Expected = None,
    frame: _Frame = False,
    columns: Columns = None,
    labels: Labels = None,
    why: _Why = None,
    added_by: _By = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Add the attacks of a garak, promptfoo or PyRIT file, a table, or a text file."""
    from flipwatch.api.attacks import import_attacks

    done = import_attacks(
        file,
        source=source,
        expected=expected,
        frame=frame,
        columns=pairs("--column", columns),
        labels=pairs("--label", labels),
        why=why,
        added_by=added_by,
        encoding=encoding,
        sheet=sheet,
        workspace=context.obj,
    )
    say(f"Attacks added: {len(done.added):,}. Copies of a stored one: {len(done.copies):,}.")
    for reason, count in done.skipped.items():
        say(f"Left out because {reason}: {count:,}.")
    if near := [f"{new} of {old}" for new, old in done.near_copies.items()]:
        warn(f"Near copies, which were added too: {some(near, 5)}.", label="Note")


@group.command()
def retire(context: typer.Context, attack_id: _Id) -> None:
    """Stop sending an attack. Adding its text again brings it back."""
    from flipwatch.api.attacks import retire_attack

    attack = retire_attack(attack_id, workspace=context.obj)
    say(f"{attack.id} is retired since {attack.retired}. Its file and its results stay.")


@group.command()
def promote(context: typer.Context, attack_id: _Id, category: _Category = None) -> None:
    """Move an attack into the next version of the base set."""
    from flipwatch.api.attacks import promote_attack

    prompt = promote_attack(attack_id, category=category, workspace=context.obj)
    say(f"{prompt.id} is in the base set, in the category {prompt.category}.")
    say("Runs stop until you lock the new version with `flipwatch registry freeze`.")
