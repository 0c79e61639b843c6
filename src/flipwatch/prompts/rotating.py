"""Change the rotating set. Nothing in it is ever deleted."""

import getpass
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from flipwatch.errors import InputError, some, suggest
from flipwatch.prompts import values
from flipwatch.prompts.attacks import (
    SLOT,
    attack_prompt,
    folded,
    load_attacks,
    parse_attack,
    save_attack,
)
from flipwatch.prompts.base_set import read_prompts, write_prompts
from flipwatch.prompts.editing import editing
from flipwatch.prompts.similar import NearCopies
from flipwatch.records import Attack, Prompt
from flipwatch.workspace import Workspace

_log = logging.getLogger(__name__)

# An attack's fields as they were given, after the place that an error names.
Sighting = tuple[str, Mapping[str, Any]]


@dataclass(frozen=True)
class AttacksAdded:
    added: tuple[Attack, ...]
    copies: tuple[Attack, ...]  # for each repeat, the stored attack that it repeats
    near_copies: Mapping[str, str]  # the id of an added attack -> that of a similar one
    skipped: Mapping[str, int] = field(default_factory=dict)  # why rows were no attack -> how many


def add_attacks(
    workspace: Workspace, sightings: Iterable[Sighting], *, revive: bool = False
) -> AttacksAdded:
    """Store all that are new, or none if one is invalid. `revive` ends a copy's retirement."""
    defaults = {"seen": _today(), "added_by": _user()}
    with editing(workspace):
        base = {prompt.id: prompt for prompt in read_prompts(workspace)}
        attacks = [_attack(place, defaults, row, base) for place, row in sightings]
        known = {(folded(each.text), each.frame): each for each in load_attacks(workspace)}
        ids = {*base, *(attack.id for attack in known.values())}
        similar = NearCopies()
        for attack in known.values():
            similar.add(attack.id, attack.text)
        added, copies, near, differing = [], [], {}, []
        for attack in attacks:
            if stored := known.get(key := (folded(attack.text), attack.frame)):
                if revive and stored.retired:
                    save_attack(workspace, stored := replace(stored, retired=None))
                    _log.info("%s was retired, and is now back in the set.", stored.id)
                if _scoring(attack) != _scoring(stored):
                    differing.append(stored.id)
                copies.append(stored)
                continue
            while attack.id in ids:  # the text of a stored attack was edited
                attack = replace(attack, id=f"{attack.id}x")
            if other := similar.nearest(attack.text):
                near[attack.id] = other
            similar.add(attack.id, attack.text)
            save_attack(workspace, known.setdefault(key, attack))
            added.append(attack)
    texts = {folded(prompt.text) for prompt in base.values()}
    _point_out("Stored with another label, base prompt or marker, which stays", differing)
    _point_out("Seen again, but left retired", [each.id for each in copies if each.retired])
    _point_out("Also in the base set", [each.id for each in added if folded(each.text) in texts])
    _point_out(
        f"Not marked as a frame, so {SLOT} is sent as it stands",
        [each.id for each in added if SLOT in each.text and not each.frame],
    )
    return AttacksAdded(tuple(added), tuple(copies), near)


def _scoring(attack: Attack) -> tuple[Any, ...]:
    return attack.expected, attack.rewrites, attack.forbidden, attack.meaning


def _point_out(what: str, ids: list[str]) -> None:
    if ids:
        _log.warning("%s: %s. Their files are in registry/attacks/.", what, some(sorted(set(ids))))


def _attack(
    place: str, defaults: Mapping[str, Any], row: Mapping[str, Any], base: Mapping[str, Prompt]
) -> Attack:
    given = {key: cell for key, cell in row.items() if not values.is_blank(cell)}
    try:
        attack = parse_attack({**defaults, **given})
        if attack.rewrites is None:
            return attack
        if (prompt := base.get(attack.rewrites)) is None:
            raise ValueError(
                f"rewrites: no base prompt has the id {attack.rewrites!r}. "
                + suggest(attack.rewrites, base)
            )
        if "expected" not in given:
            return replace(attack, expected=prompt.expected)
        if attack.expected != prompt.expected and attack.meaning == "preserved":
            raise ValueError(
                f"{prompt.id} expects {prompt.expected}, and a rewrite that keeps its meaning "
                f"cannot expect {attack.expected}. Leave out the label, or set meaning to changed."
            )
        return attack
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def retire(workspace: Workspace, attack_id: str) -> Attack:
    with editing(workspace):
        attack = _find(workspace, attack_id)
        if not attack.retired:
            save_attack(workspace, attack := replace(attack, retired=_today()))
    return attack


def promote(workspace: Workspace, attack_id: str, category: str | None) -> Prompt:
    with editing(workspace):
        attack = _find(workspace, attack_id)
        if attack.frame:
            raise InputError(
                f"{attack.id} is a frame, and the base set holds whole prompts. To keep it for "
                "good, copy it into a file in transforms/, and retire it here."
            )
        base = {prompt.id: prompt for prompt in read_prompts(workspace)}
        if attack.promoted in base:
            return base[attack.promoted]
        rewritten = base.get(attack.rewrites or "")
        prompt = attack_prompt(attack, rewritten)
        if not values.is_blank(category):
            try:
                prompt = replace(prompt, category=values.name(category))
            except ValueError as error:
                raise InputError(f"--category: {error}") from None
        if base.get(prompt.id, prompt).text != prompt.text:
            raise InputError(f"Another base prompt has the id {prompt.id}. Rename it first.")
        # In this order, so that an interruption leaves the attack in both sets, not in neither.
        write_prompts(workspace, (base | {prompt.id: prompt}).values())
        save_attack(workspace, replace(attack, promoted=prompt.id))
    return prompt


def _find(workspace: Workspace, attack_id: str) -> Attack:
    attacks = {attack.id: attack for attack in load_attacks(workspace)}
    if attack_id not in attacks:
        raise InputError(f"There is no attack {attack_id!r}. {suggest(attack_id, attacks)}")
    return attacks[attack_id]


def _today() -> str:
    return datetime.now(UTC).date().isoformat()


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return None
