"""The rotating set, with each attack's state."""

import pyarrow as pa

from flipwatch.prompts import load_attacks
from flipwatch.records import Attack
from flipwatch.workspace import StrPath, Workspace

_SCHEMA = pa.schema(
    dict.fromkeys(("id", "state", "text", "expected"), pa.string())
    | {"frame": pa.bool_()}
    | dict.fromkeys(("source", "seen", "added_by", "why", "category", "meaning"), pa.string())
    | {"forbidden": pa.list_(pa.string())}
    | dict.fromkeys(("rewrites", "retired", "promoted"), pa.string())
)


def list_attacks(*, workspace: StrPath = ".") -> pa.Table:
    """Every attack, oldest first."""
    rows = [
        {name: getattr(attack, name) for name in attack.__slots__} | {"state": _state(attack)}
        for attack in load_attacks(Workspace.open(workspace))
    ]
    return pa.Table.from_pylist(rows, _SCHEMA)


def _state(attack: Attack) -> str:
    return "promoted" if attack.promoted else "retired" if attack.retired else "active"
