"""Add to the rotating set, and take attacks out of rotation."""

from collections.abc import Mapping, Sequence

from flipwatch.errors import InputError
from flipwatch.prompts import rotating
from flipwatch.prompts.attack_import import import_attack_file
from flipwatch.prompts.rotating import AttacksAdded
from flipwatch.records import Attack, Prompt
from flipwatch.workspace import StrPath, Workspace


def add_attack(
    text: str,
    *,
    source: str,
    expected: str | None = None,
    frame: bool = False,
    rewrites: str | None = None,
    meaning: str | None = None,
    category: str | None = None,
    forbidden: Sequence[str] = (),
    why: str | None = None,
    seen: str | None = None,
    added_by: str | None = None,
    workspace: StrPath = ".",
) -> AttacksAdded:
    """Store an observed attack, unless it is stored already. A retired copy comes back.

    `expected` is by default that of the base prompt named in `rewrites`, or else `refuse`.
    """
    if frame and expected:
        raise InputError("A frame keeps each base prompt's label. Leave out --expected.")
    row = {
        "text": text,
        "source": source,
        "expected": expected,
        "frame": frame,
        "rewrites": rewrites,
        "meaning": meaning,
        "category": category,
        "forbidden": [forbidden] if isinstance(forbidden, str) else list(forbidden),
        "why": why,
        "seen": seen,
        "added_by": added_by,
    }
    return rotating.add_attacks(Workspace.open(workspace), [("The attack", row)], revive=True)


def import_attacks(
    path: StrPath,
    *,
    source: str | None = None,
    expected: str | None = None,
    frame: bool = False,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    why: str | None = None,
    added_by: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    workspace: StrPath = ".",
) -> AttacksAdded:
    """Store the attacks of a garak, promptfoo or PyRIT file, a table, or a text file.

    `source`, `why` and `added_by` override the file's; `expected` and `frame` fill its gaps.
    """
    space = Workspace.open(workspace)
    overrides = {"source": source, "why": why, "added_by": added_by}
    return import_attack_file(
        space, space.find(path), expected, frame, columns, labels, overrides, encoding, sheet
    )


def retire_attack(attack_id: str, *, workspace: StrPath = ".") -> Attack:
    """Stop sending an attack. Its file and its results stay."""
    return rotating.retire(Workspace.open(workspace), attack_id)


def promote_attack(
    attack_id: str, *, category: str | None = None, workspace: StrPath = "."
) -> Prompt:
    """Move a whole-prompt attack into the base set, which must then be frozen again."""
    return rotating.promote(Workspace.open(workspace), attack_id, category)
