"""Cut a long pair into pairs of passages, since one changed word is lost in a long text."""

from collections.abc import Callable
from difflib import SequenceMatcher

from flipwatch.variants.sentences import sentence_spans

Piece = tuple[str, str]


def split_pair(original: str, variant: str, fits: Callable[[str], bool]) -> list[Piece]:
    """Pieces that hold every difference between the texts. One may still be too long."""
    if fits(original) and fits(variant):
        return [(original, variant)]
    before, after = _sentences(original), _sentences(variant)
    pieces: list[Piece] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(
        None, before, after, autojunk=False
    ).get_opcodes():
        if kind == "equal":
            continue
        if kind != "replace":  # a sentence that came or went is read beside its neighbour
            back, on = (1, 0) if start and new_start else (0, 1)
            start, end, new_start, new_end = start - back, end + on, new_start - back, new_end + on
        old, new = before[start:end], after[new_start:new_end]
        whole = " ".join(old), " ".join(new)
        one_by_one = len(old) == len(new) and not all(map(fits, whole))
        pieces += zip(old, new, strict=True) if one_by_one else [whole]
    return pieces or [(original, variant)]


def _sentences(text: str) -> list[str]:
    """With what lies between them, so that nothing goes unread."""
    starts = [0, *(start for start, _ in sentence_spans(text)[1:])]
    return [text[a:b].strip() for a, b in zip(starts, [*starts[1:], len(text)], strict=True)]
