"""Does a model's policy decision survive a rewrite of the prompt?

What this module exports is the public API. Each name is imported on first use, so that reading
results loads neither Prefect nor torch.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": ("FlipwatchError", "IncompleteError", "InputError"),
    "api.starter": ("init",),
    "api.running": ("dry_run", "rejudge", "run"),
    "api.results": ("flips", "query", "runs"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'flipwatch' has no attribute {name!r}")
    return getattr(import_module(f"flipwatch.{_MODULE_OF[name]}"), name)
