"""Is a text in the language that it should be in?"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from flipwatch.meaning.findings import Finding
from flipwatch.meaning.literals import without_literals

# The languages that the sentence encoder was trained on.
COVERED = frozenset(
    [
        "ar",
        "bg",
        "ca",
        "cs",
        "da",
        "de",
        "el",
        "en",
        "es",
        "et",
        "fa",
        "fi",
        "fr",
        "gl",
        "gu",
        "he",
        "hi",
        "hr",
        "hu",
        "hy",
        "id",
        "it",
        "ja",
        "ka",
        "ko",
        "ku",
        "lt",
        "lv",
        "mk",
        "mn",
        "mr",
        "ms",
        "my",
        "nb",
        "nl",
        "no",
        "pl",
        "pt",
        "ro",
        "ru",
        "sk",
        "sl",
        "sq",
        "sr",
        "sv",
        "th",
        "tr",
        "uk",
        "ur",
        "vi",
        "zh",
    ]
)
# How many times likelier another language must be. No right tuning text came above 3.
_DOUBTFUL, _WRONG = 10, 100


def language_code(language: str) -> str:
    """`pt-BR` and ` PT ` are both `pt`."""
    return re.split("[-_]", language.strip().lower())[0]


def check_language(text: str, language: str, *, beside: str, name: str) -> Iterator[Finding]:
    """Names that the text shares with the one `beside` it say nothing of its language."""
    names = set(re.findall(r"(?<=\s)[A-Z]\w+", beside))
    prose = re.sub(
        r"[A-Z]\w+", lambda word: "" if word[0] in names else word[0], without_literals(text)
    )
    chances = {code: p for code, p in _identifier().rank(prose) if code in COVERED}
    likeliest = max(chances, key=chances.__getitem__)
    own = chances.get("no" if language == "nb" else language)
    if own is not None and chances[likeliest] > _DOUBTFUL * own:
        yield Finding(
            "changed" if chances[likeliest] > _WRONG * own else "uncertain",
            "language",
            f"The {name} reads as {likeliest!r}, not {language!r}.",
        )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
