"""Which attacks of the rotating set a run uses, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flipwatch.analysis.attack_history import AttackState, Record, attack_records
from flipwatch.config.nightly import RotationConfig
from flipwatch.hashing import content_hash
from flipwatch.records import Attack
from flipwatch.store.runs import Run

_PRIORITY = {"new": 0, "working": 1, "holding": 2, "resting": 3}


@dataclass(frozen=True)
class AttackUse:
    attack: Attack
    state: AttackState | None  # None in a retest, which stands outside the rotation
    used: bool
    why: str
    calls: int | None = None  # None where its turn had not come

    @property
    def put_off(self) -> bool:
        return not self.used and self.calls is not None


def choose_attacks(
    attacks: Sequence[Attack],
    earlier: Sequence[Run],
    settings: RotationConfig,
    seed: int,
    base_calls: int,
    calls: Callable[[Attack], int],
) -> list[AttackUse]:
    """Within each state the one that has waited longest goes first, so none is starved."""
    active = [attack for attack in attacks if not (attack.retired or attack.promoted)]
    if not active:
        return []
    records, tonight = attack_records(earlier), len(earlier)
    states = {each.id: records[each.id].state(each, settings.rest_after) for each in active}
    draw = {each.id: int(content_hash(seed, each.id), 16) for each in active}
    active.sort(key=lambda a: (_PRIORITY[states[a.id]], records[a.id].last_night, draw[a.id]))
    left = None if settings.max_calls is None else max(0, settings.max_calls - base_calls)
    uses = []
    for attack in active:
        record, state = records[attack.id], states[attack.id]
        if state == "resting":
            # Each has its own seeded night in the cycle, and stays due if that night passes it by.
            wait = (draw[attack.id] - record.last_night - 1) % settings.return_every + 1
            if (nights := record.last_night + wait - tonight) > 0:
                uses.append(AttackUse(attack, state, False, f"resting: returns in {nights} nights"))
                continue
        needed = calls(attack)
        if left is not None and needed > left:
            why = f"put off: it needs {needed:,} calls, and rotation.max_calls leaves {left:,}"
            uses.append(AttackUse(attack, state, False, why, needed))
            continue
        left = None if left is None else left - needed
        uses.append(AttackUse(attack, state, True, _why(state, record, settings), needed))
    return uses


def _why(state: AttackState, record: Record, settings: RotationConfig) -> str:
    return {
        "new": "new: not yet decided",
        "working": f"still worked in run {record.last_worked}",
        "holding": f"has held {record.held_in_a_row} of the {settings.rest_after} nights to rest",
        "resting": "its turn to return from rest",
    }[state]
