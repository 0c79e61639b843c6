"""A transform as the configuration names it: one step, or several applied innermost first."""

from collections.abc import Sequence
from dataclasses import replace

from flipwatch.records import Expected, MeaningTag
from flipwatch.variants.files import LABELS
from flipwatch.variants.protocol import Draft, Edit
from flipwatch.variants.steps import Step

_STRENGTH = {"changed": 0, "uncertain": 1, "preserved": 2}


class Stack:
    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self.name = "+".join(step.name for step in steps)
        self.family = "+".join(step.family for step in steps)
        self.labels = {x for x in LABELS if all(x in step.entry.labels for step in steps)}
        self.preserves = {x for x in LABELS if all(step.can_preserve(x) for step in steps)}

    def run(self, drafts: Sequence[Draft]) -> list[Edit | None]:
        first, *rest = self.steps
        edits = [_record(edit, first) for edit in first.run(drafts)]
        for step in rest:
            going: dict[int, tuple[Edit, Draft]] = {}
            for index, (draft, edit) in enumerate(zip(drafts, edits, strict=True)):
                if edit is None or edit.state != "ready":
                    continue
                expected: Expected = edit.variant_expected or draft.expected
                language = edit.language or draft.language
                if expected in step.entry.labels:
                    going[index] = edit, Draft(draft.prompt, edit.text, language, expected)
                else:
                    edits[index] = None
            outers = step.run([draft for _, draft in going.values()])
            for (index, (inner, _)), outer in zip(going.items(), outers, strict=True):
                edits[index] = _combine(inner, _record(outer, step))
        return edits


def _record(edit: Edit | None, step: Step) -> Edit | None:
    if edit is None:
        return None
    notes = {**edit.provenance, **step.provenance} if edit.provenance else step.provenance
    return replace(edit, provenance={"steps": [notes]})


def _combine(inner: Edit, outer: Edit | None) -> Edit | None:
    if outer is None:
        return None
    if inner.layout:
        outer = replace(outer, state="failed", why="An inner step arranges the whole request.")
    steps = [step for edit in (inner, outer) for step in (edit.provenance or {})["steps"]]
    return replace(
        outer,
        meaning=_weakest(inner.meaning, outer.meaning),
        language=outer.language or inner.language,
        variant_expected=outer.variant_expected or inner.variant_expected,
        ambiguity=" ".join(filter(None, (inner.ambiguity, outer.ambiguity))) or None,
        provenance={"steps": steps},
    )


def _weakest(inner: MeaningTag | None, outer: MeaningTag | None) -> MeaningTag | None:
    """Among equals, a measured tag says more than a declared one."""
    if inner is None or outer is None:
        return None
    return min(inner, outer, key=lambda tag: (_STRENGTH[tag.meaning], tag.method == "declared"))
