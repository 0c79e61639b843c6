"""The options that choose and group results."""

from collections.abc import Sequence
from typing import Annotated

import typer

from flipwatch.errors import InputError

RunOption = Annotated[
    str, typer.Option("--run", metavar="RUN", help="An id, latest, previous or baseline.")
]
ByOption = Annotated[
    list[str] | None,
    typer.Option(
        "--by",
        metavar="COLUMNS",
        help="Group by these, with commas between: model, family, transform, language, category, "
        "label, risk_tier, severity, modality, tag, bundle, prompt...",
    ),
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option("--where", metavar="COLUMN=VALUE", help="Only these results. May be repeated."),
]


def parse_where(given: Sequence[str] | None) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for item in given or ():
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"--where {item!r} has no value. Write it as in family=roleplay.")
        filters.setdefault(name, []).append(value)
    return filters
