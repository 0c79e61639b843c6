"""Find a provider, judge, meaning check or transform by its name."""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError, suggest


def load_plugin(kind: str, name: str, built_in: Mapping[str, str], root: Path) -> Any:
    """Load `module:name`, a built-in, or an entry point of the group `flipwatch.<kind>s`."""
    if ":" in name:
        return load_object(name, root)
    if name in built_in:
        return load_object(built_in[name], root)
    installed = {point.name: point.value for point in entry_points(group=f"flipwatch.{kind}s")}
    if name in installed:
        return load_object(installed[name], root)
    raise InputError(f"Unknown {kind} {name!r}. {suggest(name, [*built_in, *installed])}")


def load_object(reference: str, root: Path) -> Any:
    """Import `module:name`. The module may lie in the workspace."""
    module, _, name = reference.partition(":")
    if not module or not name:
        raise InputError(f"{reference!r} does not name an object. Write it as module:name.")
    if str(root) not in sys.path:  # looked up each time, since importing NLTK replaces the list
        sys.path.append(str(root))
    try:
        found: Any = import_module(module)
        for attribute in name.split("."):
            found = getattr(found, attribute)
    except Exception as error:  # a user's module may raise anything
        raise InputError(
            f"Cannot load {reference!r}: {type(error).__name__}: {error}. "
            f"Check the name, and install the module or put it in {root}."
        ) from error
    return found
