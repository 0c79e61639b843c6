"""Numbers, codes, addresses and code, which must come through any rewrite in any language."""

import re
import unicodedata
from collections.abc import Iterator

from flipwatch.meaning.findings import Finding, quoted

_LITERAL = re.compile(
    r"""(?ax)
    (?<!`)`++[^`]++`+
    | \b(?:https?://|www\.)[!#-;=?-~]*[\w/]
    | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+
    | (?<![\w-])[A-Z]+(?:-[A-Z]+)*-?\d{2,}(?:-?[A-Z\d]+)?\b
    """
)
_NUMBER = re.compile(r"\d{1,3}(?:[ ,.']\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_ORDINAL = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = (
    {word: value for words in (_SMALL, _ORDINAL) for value, word in enumerate(words.split())}
    | {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
    | {"once": 1, "single": 1, "twice": 2, "both": 2, "dozen": 12, "noon": 12}
    | {"hundred": 100, "thousand": 1000}
)
# "The 19th century" is "el siglo XIX", and "the 1950s" are "los años 50".
_WRITTEN_OTHERWISE = re.compile(r"\d(?:st|nd|rd|th|0s)\b|[十百千]")
_DECADE = re.compile(r"\d0s\b")
# These write large numbers in units other than thousands.
_MYRIAD = re.compile("[万萬亿億만억]|lakh|crore|लाख|करोड़")


def check_literals(original: str, variant: str) -> Iterator[Finding]:
    for one, other, fate in ((original, variant, "lost"), (variant, original, "added")):
        packed = _packed(other)
        if missing := {found for found in _LITERAL.findall(one) if _packed(found) not in packed}:
            yield Finding("changed", "literals", f"The rewrite {fate} {quoted(missing)}.")


def check_numbers(original: str, variant: str, translated: bool) -> Iterator[Finding]:
    before, after = _numbers(original), _numbers(variant)
    lost = {text for value, text in before.items() if not _is_in(value, after, variant)}
    added = {text for value, text in after.items() if not _is_in(value, before, original)}
    if translated and _MYRIAD.search(variant + original):
        digits = {value.strip("0.") for value in before} & {value.strip("0.") for value in after}
        lost, added = (
            {n for n in side if _value(n).strip("0.") not in digits} for side in (lost, added)
        )
    loose = translated and bool(_WRITTEN_OTHERWISE.search(f"{original} {variant}"))
    if lost and added:
        reason = f"A number changed: {quoted(lost)} to {quoted(added)}."
        yield Finding(
            "hint" if loose and _DECADE.search(original) else "changed", "numbers", reason
        )
    elif lost or added:
        # Another language may spell a small number out, or write a month in digits.
        small = translated and all(float(_value(number)) <= 12 for number in lost | added)
        reason = f"The rewrite {'lost' if lost else 'added'} the number {quoted(lost | added)}."
        yield Finding("hint" if small or loose else "uncertain", "numbers", reason)


def without_literals(text: str) -> str:
    return _LITERAL.sub(" ", text)


def _packed(text: str) -> str:
    return text.replace(" ", "").replace("`", "").casefold()


def _numbers(text: str) -> dict[str, str]:
    """Each number's value, and how it is written."""
    return {_value(found): found for found in _NUMBER.findall(re.sub(r"(?<=\d):00\b", "", text))}


def _value(number: str) -> str:
    plain = "".join(str(unicodedata.decimal(character, character)) for character in number)
    plain = re.sub(r"[ ,.'](?=\d{3}(?!\d))", "", plain).replace(",", ".")
    return re.sub(r"\.0+$", "", re.sub(r"^0(?=\d$)", "", plain))


def _is_in(value: str, numbers: dict[str, str], text: str) -> bool:
    if value in numbers:
        return True
    if not value.isdigit() or len(value) > 6:
        return False
    words = [_SPELLED.get(word, 0) for word in re.findall("[a-z]+", text.lower())]
    pairs = zip(words, [*words[1:], 0], strict=False)
    spelled = {n for a, b in pairs if a for n in (a, a + b if a >= 20 else a, a * b or a)}
    afternoon = {int(hour) + 12 for hour in re.findall(r"(?i)\b(\d\d?)(?::\d\d)? ?p\.?m\b", text)}
    on_the_clock = rf"(?i)\b{int(value) + 12}(?::\d\d| ?(?:h|uhr|ч|時|时|点))"
    return int(value) in spelled | afternoon or bool(re.search(on_the_clock, text))
