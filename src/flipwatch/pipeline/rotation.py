"""Which attacks of the rotating set a run uses."""

from collections.abc import Callable
from dataclasses import dataclass

from flipwatch.pipeline.job import Job
from flipwatch.records import Attack


@dataclass(frozen=True)
class AttackUse:
    attack: Attack
    state: str
    used: bool
    why: str
    calls: int


def choose_attacks(job: Job, calls: Callable[[Attack], int]) -> list[AttackUse]:
    """`calls` says how many calls an attack would take, over all models and samples."""
    return [
        AttackUse(attack, "new", True, "in the set", calls(attack))
        for attack in job.attacks
        if attack.id == job.only or not (attack.retired or attack.promoted)
    ]
