"""From a file of observed attacks to the rotating set."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from flipwatch.prompts import rotating, values
from flipwatch.prompts.intake import read_attacks
from flipwatch.prompts.mapping import checked_label
from flipwatch.workspace import Workspace


def import_attack_file(
    workspace: Workspace,
    path: Path,
    expected: str | None = None,
    frame: bool = False,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    overrides: Mapping[str, str | None] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> rotating.AttacksAdded:
    label = checked_label("--expected", expected) if expected else None
    sightings, skipped = read_attacks(path, columns or {}, labels or {}, encoding, sheet)
    defaults = {"source": path.name, "expected": label, "frame": frame}
    rows = [(place, defaults | _filled(row) | _filled(overrides or {})) for place, row in sightings]
    return replace(rotating.add_attacks(workspace, rows), skipped=dict(skipped))


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    return {key: cell for key, cell in row.items() if not values.is_blank(cell)}
