"""Errors that a user can act on. Anything else that is raised is a bug in flipwatch."""

from collections.abc import Iterable
from difflib import get_close_matches


class FlipwatchError(Exception):
    """A fault with a message that names the place and the fix."""

    exit_status = 2


class InputError(FlipwatchError):
    """Bad input or usage. Nothing was changed."""


class IncompleteError(FlipwatchError):
    """The work stopped part of the way. What was done is kept."""

    exit_status = 3


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The sentence that follows "unknown name": the nearest choice, or else the choices."""
    names = list(choices)
    if close := get_close_matches(wrong, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {some(names, 30)}." if names else "There are none to choose from."


def some(names: Iterable[str], limit: int = 10) -> str:
    """A comma-separated list that stays short."""
    every = list(names)
    rest = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + rest
