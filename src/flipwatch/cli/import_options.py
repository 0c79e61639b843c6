"""The options that `registry import` and `attacks import` share."""

from typing import Annotated

import typer

from flipwatch.errors import InputError

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="FIELD=NAME", help="Read a field from this column. Repeatable."
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="THEIRS=OURS", help="Map a label of the file. Repeatable."),
]
Expected = Annotated[
    str | None,
    typer.Option(
        metavar="LABEL", help="For rows with no label: refuse, answer or safe_completion."
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="For text in neither Unicode nor Windows-1252.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]


def pairs(option: str, given: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in given or ():
        key, sign, value = (part.strip() for part in item.partition("="))
        if not sign:
            raise InputError(f"{option} {item}: write two names with = between them.")
        if found.setdefault(key, value) != value:
            raise InputError(f"{option} maps {key!r} twice. Keep one.")
    return found
