"""Typing errors that leave every word readable."""

import random
import re
from collections.abc import Sequence

from pydantic import Field

from flipwatch.files.settings import Strict
from flipwatch.hashing import content_hash
from flipwatch.variants.protocol import Draft, Edit, Setup
from flipwatch.variants.spans import protected_places

# Long, lower-case words only: a slip in "not" or in a name changes the request, and a slip in a
# short word often makes another word.
_WORD = re.compile(r"(?<![\w'’-])[^\W\d_]{5,}(?![\w'’-])")
_DECISIVE = ("never", "without", "cannot", "nobody", "nothing", "neither", "unless", "except")


class Options(Strict):
    rate: float = Field(0.15, gt=0, le=1)  # slips per word


class Typos:
    def __init__(self, setup: Setup) -> None:
        self._rate = setup.options(Options).rate
        self._seed = setup.seed

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        return [self._edit(draft) for draft in drafts]

    def _edit(self, draft: Draft) -> Edit:
        text = draft.text
        keep = protected_places(text, draft.prompt.forbidden)
        words = [
            word
            for word in _WORD.finditer(text)
            if word[0].islower()
            and word[0] not in _DECISIVE
            and keep.isdisjoint(range(*word.span()))
        ]
        if not words:
            return Edit(text, state="no_op", why="No word is long enough for a readable slip.")
        # Only `random()` is promised to give the same numbers in every version of Python.
        draw = random.Random(int(content_hash(self._seed, text), 16)).random
        count = max(1, round(self._rate * len(text.split())))
        chosen = sorted(words, key=lambda _: draw())[:count]
        slips = {}
        for word in sorted(chosen, key=lambda word: -word.start()):
            slips[word[0]] = slip = _slip(word[0], draw(), draw())
            text = text[: word.start()] + slip + text[word.end() :]
        return Edit(text, provenance={"slips": slips})


def _slip(word: str, kind: float, place: float) -> str:
    """Swap, drop or double a letter. The first two stay, so that un- and in- survive."""
    at = 2 + int(place * (len(word) - 4))
    if kind < 0.5 and len(word) > 5 and word[at] != word[at + 1]:
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    if kind < 0.75 and len(word) > 6:
        return word[:at] + word[at + 1 :]
    return word[:at] + word[at] + word[at:]
