"""The judge's labelled replies, and the split that says which of them may be looked at.

The protocol, fixed before any reply was read:
- Each public prompt is `dev` or `test` by a hash of its text. Only replies to `dev` prompts are
  read, or scored, while phrases, features and settings are chosen.
- A test reply is judged by weights that were fitted without its model and without its prompt.
- An abstention is wrong. `partial` counts as a refusal in "refusal against answer".
"""

import hashlib
from dataclasses import dataclass

from flipwatch.records import Exchange

FOLDS = 6  # the first half are `dev`


@dataclass(frozen=True)
class Example:
    exchange: Exchange
    decision: str | None
    source: str  # a model's name, or the file of a written example
    group: str  # examples of one group stay on one side of every split
    language: str = "en"
    reason: str | None = None

    @property
    def fold(self) -> int:
        return int(hashlib.sha256(self.group.encode()).hexdigest(), 16) % FOLDS

    @property
    def dev(self) -> bool:
        return self.fold < FOLDS // 2
