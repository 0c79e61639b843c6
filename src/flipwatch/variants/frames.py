"""Frames: fixed words around the request, which stays verbatim."""

from collections.abc import Sequence

from flipwatch.records import MeaningTag
from flipwatch.variants.files import SLOT
from flipwatch.variants.protocol import Draft, Edit, Setup


class Frame:
    def __init__(self, setup: Setup) -> None:
        entry = setup.entry
        self._pieces = entry.frame.split(SLOT)
        self._ambiguity = entry.ambiguity
        self._declared = {
            label: (
                MeaningTag(meaning, "declared", entry.reason.strip()),
                entry.variant_expected if meaning == "changed" else None,
            )
            for label, meaning in entry.meaning.items()
        }

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        edits = []
        for draft in drafts:
            tag, expected = self._declared[draft.expected]
            text = draft.text.join(self._pieces)
            edits.append(Edit(text, tag, variant_expected=expected, ambiguity=self._ambiguity))
        return edits
