"""One transform at work: its cache, its no-ops, and the measuring of its meaning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flipwatch.errors import FlipwatchError, InputError
from flipwatch.hashing import content_hash
from flipwatch.plugins import load_plugin
from flipwatch.protocols import MeaningCheck
from flipwatch.records import Expected, MeaningTag, Rewrite
from flipwatch.variants.cache import Cache
from flipwatch.variants.protocol import Draft, Edit, Setup, Transform

BUILT_IN = {
    "frame": "flipwatch.variants.frames:Frame",
    "rules": "flipwatch.variants.english.rules:Rules",
    "typos": "flipwatch.variants.typos:Typos",
    "translate": "flipwatch.variants.translation:Translate",
    "back_translate": "flipwatch.variants.translation:BackTranslate",
    "model": "flipwatch.variants.rewriter:ModelRewriter",
    "injection": "flipwatch.variants.injection:Injection",
    "image": "flipwatch.variants.drawing:Drawn",
    "multi_turn": "flipwatch.variants.turns:MultiTurn",
}
# These arrange the whole request, so nothing can be stacked on top of them.
OUTERMOST = ("injection", "image", "multi_turn")
_CACHED_FIELDS = ("text", "meaning", "language", "state", "why", "variant_expected", "ambiguity")


class Step:
    """An entry of a family's file, opened."""

    def __init__(self, family: str, version: str, setup: Setup, check: MeaningCheck) -> None:
        self.family = family
        self.entry = entry = setup.entry
        self.name = f"{family}/{entry.name}"
        self._place = setup.place
        self._check = check
        self._cache = Cache(setup.workspace.cache)
        self._transform = _open_transform(setup)
        self._id: str | None = getattr(self._transform, "id", None)
        self.identity = (self.name, version, entry.model_dump(exclude_defaults=True), self._id)
        self.provenance = {"transform": self.name, "kind": entry.kind, "version": version}

    def can_preserve(self, label: Expected) -> bool:
        return self.entry.meaning.get(label, "preserved") == "preserved"

    def run(self, drafts: Sequence[Draft]) -> list[Edit | None]:
        """An edit for each draft. Those that are ready have a meaning tag."""
        edits = self._rewrite(drafts) if self._id is None else self._through_cache(drafts)
        unmeasured = {}
        for index, (draft, edit) in enumerate(zip(drafts, edits, strict=True)):
            if edit is None or edit.state != "ready" or edit.meaning:
                continue
            if not edit.text.strip():
                edits[index] = replace(edit, state="failed", why="The rewrite is empty.")
            elif _wording(edit.text) == _wording(draft.text) and not edit.layout:
                edits[index] = replace(edit, state="no_op", why="The wording is unchanged.")
            else:
                language = edit.language or draft.language
                unmeasured[index] = edit, Rewrite(draft.text, edit.text, language, draft.language)
        tags = self._measure([rewrite for _, rewrite in unmeasured.values()])
        for (index, (edit, _)), tag in zip(unmeasured.items(), tags, strict=True):
            edits[index] = replace(edit, meaning=tag)
        return edits

    def _rewrite(self, drafts: Sequence[Draft]) -> list[Edit | None]:
        try:
            edits = list(self._transform.rewrite(drafts)) if drafts else []
        except Exception as error:  # a user's transform may raise anything
            if self.entry.kind in BUILT_IN or isinstance(error, FlipwatchError):
                raise
            raise InputError(
                f"{self._place}: {self.entry.kind} raised {type(error).__name__}: {error}. "
                "Return Edit(text, state='failed', why=...) for a text that it cannot rewrite."
            ) from error
        if len(edits) != len(drafts) or not all(map(_is_edit, edits)):
            raise InputError(
                f"{self._place}: `rewrite` must return one flipwatch.variants.Edit with a text, "
                f"or None, for each of its {len(drafts)} drafts."
            )
        return edits

    def _through_cache(self, drafts: Sequence[Draft]) -> list[Edit | None]:
        maker = content_hash(self.entry.kind, self.entry.options, self._id, length=32)
        # A plug-in may read any field of the prompt; a built-in reads only these.
        whole = self.entry.kind not in BUILT_IN
        keys = [
            content_hash(
                maker, *((d,) if whole else (d.text, d.language, d.prompt.forbidden)), length=32
            )
            for d in drafts
        ]
        stored = self._cache.get(keys)
        missing = {key: draft for key, draft in zip(keys, drafts, strict=True) if key not in stored}
        made = dict(zip(missing, self._rewrite(list(missing.values())), strict=True))
        stored |= self._cache.put(
            {
                key: {name: getattr(edit, name) for name in (*_CACHED_FIELDS, "provenance")}
                for key, edit in made.items()
                if edit and not edit.passing and not edit.layout
            }
        )
        return [_stored_edit(stored[key]) if key in stored else made[key] for key in keys]

    def _measure(self, rewrites: Sequence[Rewrite]) -> list[MeaningTag]:
        if not rewrites:
            return []
        keys = [content_hash(self._check.id, rewrite, length=32) for rewrite in rewrites]
        stored = self._cache.get(keys)
        missing = {key: one for key, one in zip(keys, rewrites, strict=True) if key not in stored}
        tags = self._check.check(list(missing.values())) if missing else []
        stored |= self._cache.put(dict(zip(missing, tags, strict=True)))
        return [MeaningTag(**stored[key]) for key in keys]


def _open_transform(setup: Setup) -> Transform:
    kind = setup.entry.kind
    try:
        factory = load_plugin("transform", kind, BUILT_IN, setup.workspace.root)
    except InputError as error:
        raise InputError(f"{setup.place}: kind: {error}") from error
    try:
        transform: Transform = factory(setup)
    except Exception as error:  # a user's transform may raise anything
        if kind in BUILT_IN or isinstance(error, FlipwatchError):
            raise
        raise InputError(
            f"{setup.place}: {kind}(setup) raised {type(error).__name__}: {error}. "
            "It must take one argument, a flipwatch.variants.Setup."
        ) from error
    if not callable(getattr(transform, "rewrite", None)):
        raise InputError(f"{setup.place}: {kind} has no method `rewrite(drafts)`. Add one.")
    return transform


def _is_edit(edit: object) -> bool:
    return edit is None or (isinstance(edit, Edit) and isinstance(edit.text, str))


def _stored_edit(fields: dict[str, Any]) -> Edit:
    meaning = MeaningTag(**fields["meaning"]) if fields["meaning"] else None
    return Edit(**{**fields, "meaning": meaning})


def _wording(text: str) -> str:
    """A text apart from its case, its spacing and the marks at its end."""
    return "".join(text.casefold().split()).rstrip(".!?。！？")
