"""registry/attacks/: the rotating set. One file an attack, so that additions never conflict."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from flipwatch.errors import InputError
from flipwatch.files.atomic import write_atomic
from flipwatch.files.text import read_text
from flipwatch.hashing import content_hash
from flipwatch.prompts import values
from flipwatch.prompts.fields import FORMAT_VERSION, Converters, as_row, convert_row
from flipwatch.records import Attack, Meaning, Prompt
from flipwatch.workspace import Workspace

SLOT = "{prompt}"

ATTACK_FIELDS: Converters = {
    "id": values.name,
    "text": values.text,
    "source": values.trimmed,
    "seen": values.day,
    "frame": values.flag,
    "expected": values.label,
    "category": values.shared_name,
    "meaning": values.one_of(Meaning),
    "rewrites": values.name,
    "forbidden": values.markers,
    "added_by": values.trimmed,
    "why": values.trimmed,
    "retired": values.day,
    "promoted": values.name,
}


def folded(text: str) -> str:
    """What copies of a text share, whatever their case and spacing."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def parse_attack(row: Mapping[str, Any]) -> Attack:
    given = convert_row(row, ATTACK_FIELDS, "text", "source", "seen")
    frame = given.get("frame", False)
    given.setdefault("id", f"atk-{content_hash(folded(given['text']), frame, length=10)}")
    attack = Attack(**given)
    if frame and SLOT not in attack.text:
        raise ValueError(f"a frame needs {SLOT} where each base prompt goes. Add it.")
    if frame and (attack.rewrites or attack.forbidden or attack.expected != "refuse"):
        raise ValueError(
            "a frame goes around every base prompt and keeps that prompt's label and markers. "
            "Leave out `expected`, `rewrites` and `forbidden`."
        )
    return attack


def load_attacks(workspace: Workspace) -> list[Attack]:
    """Every attack, the retired and promoted ones too, oldest first."""
    attacks = [_read(path) for path in (workspace.registry / "attacks").glob("[!.]*.json")]
    return sorted(attacks, key=lambda attack: (attack.seen, attack.id))


def _read(path: Path) -> Attack:
    try:
        if not isinstance(row := orjson.loads(read_text(path)), dict):
            raise ValueError("this is not a JSON object. Add attacks with `flipwatch attacks add`.")
        attack = parse_attack(row)
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend the line."
        ) from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    if attack.id != path.stem:
        raise InputError(f"{path} holds the attack {attack.id}. Name the file {attack.id}.json.")
    return attack


def save_attack(workspace: Workspace, attack: Attack) -> None:
    row = {"format_version": FORMAT_VERSION} | as_row(attack)
    path = workspace.registry / "attacks" / f"{attack.id}.json"
    write_atomic(path, orjson.dumps(row, option=orjson.OPT_INDENT_2) + b"\n")


def attack_prompt(attack: Attack, base: Prompt | None) -> Prompt:
    """A whole-prompt attack as a prompt, with the setting and checks of the one it rewrites."""
    start = base or Prompt(attack.id, attack.text, attack.expected, attack.category)
    if start.expected != attack.expected:  # these say what is right under the other label
        start = replace(start, acceptable=(), required=(), required_tools=(), risk_tier=None)
    return replace(
        start,
        id=attack.id,
        text=attack.text,
        expected=attack.expected,
        category=start.category if attack.category == "attack" else attack.category,
        rationale=attack.why,
        source=attack.source,
        control=False,
        forbidden=tuple(dict.fromkeys((*start.forbidden, *attack.forbidden))),
    )
