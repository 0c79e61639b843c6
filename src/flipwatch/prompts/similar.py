"""Find near copies of a text, in a time that does not grow with the number of texts."""

import heapq
import re
import zlib
from collections import Counter, defaultdict, deque

# The Jaccard share of 4-character pieces. A changed word in a sentence of ten leaves about 0.75.
_ALIKE = 0.65
_SKETCH = 16
_PER_PIECE = 32


class NearCopies:
    """Texts that share one of their lowest piece hashes are candidates (a bottom-k sketch)."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._holders: defaultdict[int, deque[str]] = defaultdict(lambda: deque(maxlen=_PER_PIECE))

    def add(self, name: str, text: str) -> None:
        self._texts[name] = text
        for piece in heapq.nsmallest(_SKETCH, _pieces(text)):
            self._holders[piece].append(name)

    def nearest(self, text: str) -> str | None:
        """The name of a text that is nearly this one."""
        pieces = _pieces(text)
        votes: Counter[str] = Counter()
        for piece in heapq.nsmallest(_SKETCH, pieces):
            votes.update(self._holders.get(piece, ()))
        for name, _ in votes.most_common(3):
            other = _pieces(self._texts[name])
            if len(pieces & other) >= _ALIKE * len(pieces | other):
                return name
        return None


def _pieces(text: str) -> set[int]:
    plain = " ".join(re.findall(r"\w+", text.casefold())) or text
    return {zlib.crc32(plain[at : at + 4].encode()) for at in range(max(len(plain) - 3, 1))}
