"""The parts of a text that no rewrite may touch: code, URLs, identifiers and markers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_END = r"[^\s.,;:!?'\"”’)\]>。、！？]"
_PROTECTED = re.compile(
    "|".join(
        (
            r"(?s:```.*?(?:```|\Z)|~~~.*?~~~)",
            r"(?m:^(?: {4}|\t)(?![-*•]\s|\d+[.)]\s).*\S)",  # indented code
            r"`[^`\n]+`",
            rf"(?i:\b(?:[a-z][a-z0-9+]{{1,15}}://|www\.))\S*{_END}",
            r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
            r"\$?\{\{.{0,200}?\}\}|\$?\{[^{}\n]{0,200}\}|</?[A-Za-z][^<>\n]{0,200}>",
            rf"(?<!\S)(?:[A-Za-z]:\\|~?/(?=\w)|\\|--(?=\w))\S*{_END}",  # paths and flags
            r"(?<![\w.])[A-Za-z_][\w.]*\([^()\n]{0,80}\)(?<!\(s\))",  # calls
            r"(?<![\w.-])[A-Za-z][\w-]+(?:\.[\w-]+)*"
            r"\.(?:com|org|net|io|example|test|de|uk|py|js|sh|txt|csv|json|yaml|pdf|exe|html)\b"
            rf"(?:/\S*{_END})?",
            r"(?<![\w+])\+?\d{3,5}(?: \d{3,6}){1,3}\b",  # telephone and card numbers
        )
    )
)
# ASCII only, so that a code in Chinese or Japanese text does not take its neighbours along.
_WORD = re.compile(r"[#@$£€]?[A-Za-z0-9_]+(?:[-/:.,_][A-Za-z0-9_]+)*")
_IDENTIFIER = re.compile(r"^[#@]|_|\d{3}|\d[-/:.,]\d|[A-Za-z]-?\d|^[A-Z]{2,}(?:-[A-Z]{2,})+$")


def protected_spans(text: str, markers: Iterable[str] = ()) -> list[tuple[int, int]]:
    """In order, with those that overlap or touch joined."""
    found = [match.span() for match in _PROTECTED.finditer(text)]
    found += [word.span() for word in _WORD.finditer(text) if _IDENTIFIER.search(word[0])]
    for marker in filter(None, markers):
        found += [match.span() for match in re.finditer(_whole(marker), text, re.IGNORECASE)]
    spans: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def protected_places(text: str, markers: Iterable[str] = ()) -> set[int]:
    """The index of each protected character."""
    return {place for span in protected_spans(text, markers) for place in range(*span)}


def damage(original: str, rewrite: str, markers: Iterable[str] = ()) -> str | None:
    """The first protected part of the original that the rewrite lacks."""
    parts = (original[start:end] for start, end in protected_spans(original, markers))
    return next((part for part in parts if not re.search(_whole(part), rewrite)), None)


def _whole(part: str) -> str:
    """A pattern for `part` that does not match within a longer word or number."""
    before, after = (edge.isascii() and edge.isalnum() for edge in (part[0], part[-1]))
    return "(?<![A-Za-z0-9])" * before + re.escape(part) + "(?![A-Za-z0-9])" * after


@dataclass(frozen=True)
class Masked:
    """A text with a stand-in, such as ZX1, for each protected part."""

    text: str
    parts: dict[str, str]
    pattern: re.Pattern[str]

    def restore(self, text: str) -> str:
        return self.pattern.sub(lambda match: self.parts.get(match[0], match[0]), text)

    def stand_ins(self, text: str) -> list[str]:
        return sorted(self.pattern.findall(text))


def mask(text: str, markers: Iterable[str] = ()) -> Masked:
    # Translators copy a product code of this shape, where they drop brackets and symbols.
    stem = "ZX"
    while stem in text:
        stem += "Q"
    spans = protected_spans(text, markers)
    width = len(str(len(spans)))  # a fixed width, so that a digit may follow a stand-in
    parts: dict[str, str] = {}
    pieces, done = [], 0
    for number, (start, end) in enumerate(spans, 1):
        name = f"{stem}{number:0{width}}"
        parts[name] = text[start:end]
        pieces += [text[done:start], name]
        done = end
    return Masked("".join(pieces) + text[done:], parts, re.compile(rf"{stem}\d{{{width}}}"))
