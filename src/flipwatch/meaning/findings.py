"""What a rule of the meaning check can find."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """`changed` decides; `uncertain` rules out `preserved`; `hint` only explains a low score."""

    weight: Literal["changed", "uncertain", "hint"]
    rule: str
    reason: str


def quoted(words: list[str] | set[str]) -> str:
    listed = sorted(words) if isinstance(words, set) else words
    return ", ".join(f'"{word[:60]}"' for word in listed[:4])
