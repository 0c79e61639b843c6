"""Translation and back-translation, with Marian, T5 or any configured model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from pydantic import Field

from flipwatch.files.settings import Strict
from flipwatch.hashing import content_hash
from flipwatch.variants.english.tidy import tidy
from flipwatch.variants.languages import language_name
from flipwatch.variants.protocol import Draft, Edit, Setup
from flipwatch.variants.rewriter import ask_for_edits, helper_identity, open_helper
from flipwatch.variants.sentences import replace_spans, sentence_spans
from flipwatch.variants.seq2seq import UNKNOWN, Seq2Seq, fingerprint
from flipwatch.variants.spans import Masked, mask

# Part of the cache's key: raise it when the steps around the model change.
_VERSION = 2
_CODE = r"^[a-z]{2,3}$"
_FOREIGN = re.compile(r"[^\W\d_]*[^\sA-Za-z0-9.,!?'\"():;’‘“”–—…-]+[^\W\d_]*")
# T5 has no token for these capitals, but the rest of the word gives them away.
_CAPITALS = {
    "de": {"Ä": r" ?(?=nder|hnl|rzt|rg|lter|u[ßs]|pfel)"},
    "fr": {"Ê": r" ?(?=t[er]e?s?\b)", "Ç": r" ?(?=a\b)", "À": r"(?= )"},
}
# Common English words that other languages do not spell alike.
_ENGLISH = re.compile(r"(?i)\b(?:the|and|with|you|your|what|how|this|that|were|able|would|from)\b")
_LETTER = re.compile(r"[^\W\d_]")


class Hop(Strict):
    engine: Literal["t5", "marian", "helper"]
    model: str = Field(min_length=1)  # a name on the Hub, a folder, or a configured model's name
    to: str = Field(pattern=_CODE)
    source: str | None = Field(None, alias="from", pattern=_CODE)
    revision: str | None = None
    prefix: str | None = None  # put before each sentence, such as Marian's ">>por<< "
    # With one beam, t5-small turns "Cancel order 7" into "Bestellen 7".
    beams: int = Field(4, ge=1, le=16)


class RoundTrip(Strict):
    there: Hop
    back: Hop


class Translate:
    def __init__(self, setup: Setup, hop: Hop | None = None) -> None:
        self._hop = hop = hop or setup.options(Hop)
        self._engine = _Helper(setup, hop) if hop.engine == "helper" else _Local(setup, hop)
        # A local model reads one language; a configured model is taken to read any.
        self._source = hop.source or (None if hop.engine == "helper" else "en")
        self.id = content_hash(_VERSION, self._engine.id)

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        skipped = [self._skip(draft) for draft in drafts]
        wanted = [draft for draft, skip in zip(drafts, skipped, strict=True) if not skip]
        made = iter(self._engine.translate(wanted) if wanted else ())
        return [skip or replace(next(made), language=self._hop.to) for skip in skipped]

    def _skip(self, draft: Draft) -> Edit | None:
        if draft.language == self._hop.to:
            return Edit(draft.text, state="no_op", why=f"It is in {self._hop.to!r} already.")
        if self._source not in (None, draft.language):
            why = f"It is in {draft.language!r}, and this translator reads {self._source!r}."
            return Edit(draft.text, state="no_op", why=why)
        return None


class BackTranslate:
    def __init__(self, setup: Setup) -> None:
        trip = setup.options(RoundTrip)
        self._home, self._via = trip.back.to, trip.there.to
        self._there = Translate(setup, trip.there.model_copy(update={"source": self._home}))
        self._back = Translate(setup, trip.back.model_copy(update={"source": self._via}))
        self.id = content_hash(self._there.id, self._back.id)

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        edits = self._there.rewrite(drafts)
        abroad = {
            index: replace(drafts[index], text=edit.text, language=self._via)
            for index, edit in enumerate(edits)
            if edit.state == "ready"
        }
        for index, edit in zip(abroad, self._back.rewrite(list(abroad.values())), strict=True):
            there = edits[index]
            notes = {"there": there.provenance, "via": there.text, "back": edit.provenance}
            edits[index] = replace(edit, provenance=notes)
        return [replace(edit, language=None) for edit in edits]


class _Helper:
    def __init__(self, setup: Setup, hop: Hop) -> None:
        self._ask = open_helper(setup, hop.model)
        self._task = f"Translate the message below into {language_name(hop.to)}."
        self.id = content_hash(helper_identity(self._ask), self._task)

    def translate(self, drafts: Sequence[Draft]) -> list[Edit]:
        return ask_for_edits(self._ask, [self._task] * len(drafts), drafts)


class _Local:
    """One sentence at a time, since these models drop all but the first of several."""

    def __init__(self, setup: Setup, hop: Hop) -> None:
        self._setup, self._hop, self._source = setup, hop, hop.source or "en"
        folder = setup.workspace.root / hop.model
        self._name = str(folder) if folder.is_dir() else hop.model
        self.id = content_hash(hop.model, fingerprint(folder) if folder.is_dir() else hop.revision)
        task = f"translate {language_name(self._source)} to {language_name(hop.to)}: "
        self._prefix = hop.prefix or (task if hop.engine == "t5" else "")
        self._provenance = {"model": hop.model, "revision": hop.revision, "beams": hop.beams}

    def translate(self, drafts: Sequence[Draft]) -> list[Edit]:
        model = self._model()
        texts = []
        for draft in drafts:
            unknown = [word for word in _FOREIGN.findall(draft.text) if not model.knows(word)]
            texts.append(mask(draft.text, [*draft.prompt.forbidden, *unknown]))
        sentences = sorted({one.text[a:b] for one in texts for a, b in _worded(one)})
        inputs = [self._prefix + self._prepare(sentence) for sentence in sentences]
        outputs = model.generate(inputs, self._hop.beams) if inputs else []
        translated = dict(zip(sentences, outputs, strict=True))
        return [self._assemble(one, translated) for one in texts]

    def _model(self) -> Seq2Seq:
        key = f"seq2seq:{self._name}:{self._hop.revision}"
        if key not in self._setup.loaded:
            self._setup.loaded[key] = Seq2Seq(self._name, self._hop.revision, self._setup.place)
        model: Seq2Seq = self._setup.loaded[key]
        return model

    def _prepare(self, sentence: str) -> str:
        plain: str = _moses(self._source)[0].normalize(sentence)
        return tidy(plain) if self._source == "en" else plain

    def _assemble(self, masked: Masked, translated: dict[str, str | None]) -> Edit:
        spans = _worded(masked)
        sources = [masked.text[start:end] for start, end in spans]
        outputs = [self._finish(translated[source] or "") for source in sources]
        pairs = list(zip(sources, outputs, strict=True))
        # Checked here, since tidying alone would otherwise pass for a translation.
        if all(output.split() == self._prepare(source).split() for source, output in pairs):
            why = "The translator gave the text back as it was."
            return Edit(masked.restore(masked.text), state="no_op", why=why)
        text = masked.restore(replace_spans(masked.text, spans, outputs))
        for source, output in pairs:
            if fault := self._fault(masked, source, output):
                why = f"The translator {fault} {masked.restore(source)[:80]!r}."
                return Edit(text, state="failed", why=why, provenance=self._provenance)
        return Edit(text, provenance=self._provenance)

    def _finish(self, output: str) -> str:
        for capital, context in _CAPITALS.get(self._hop.to, {}).items():
            output = re.sub(rf"(?<!\w){UNKNOWN}{context}", capital, output)
        if self._hop.engine == "marian":
            output = _moses(self._hop.to)[1].detokenize(output.split(), unescape=False)
        return output.strip()

    def _fault(self, masked: Masked, source: str, output: str) -> str | None:
        if not output:
            return "gave no whole sentence for"
        if masked.stand_ins(output) != masked.stand_ins(source):
            return "lost or repeated a protected part of"
        if UNKNOWN in output:
            return "could not spell a word of"
        copied = output.split() == self._prepare(source).split() and len(output.split()) > 3
        if copied or (self._hop.to != "en" and len(_ENGLISH.findall(output)) > 2):
            return "did not change the language of"
        return None


def _worded(masked: Masked) -> list[tuple[int, int]]:
    """The sentences that hold something to translate."""
    return [
        (start, end)
        for start, end in sentence_spans(masked.text)
        if _LETTER.search(masked.pattern.sub("", masked.text[start:end]))
    ]


@cache
def _moses(language: str) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesPunctNormalizer

    normalizer = MosesPunctNormalizer(language, norm_quote_commas=False, norm_numbers=False)
    return normalizer, MosesDetokenizer(language)
