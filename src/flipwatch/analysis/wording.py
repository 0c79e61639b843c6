"""Figures as people read them, the same in the terminal, Markdown and JUnit."""

import math
from collections.abc import Iterable, Sequence

from flipwatch.files.escape import for_markdown


def percent(rate: float | None, signed: bool = False) -> str:
    """Never rounds a rate to 0% or 100% that is not."""
    if rate is None:
        return "-"
    digits = 1
    while digits < 6 and rate not in (0, 1) and round(abs(rate) * 100, digits) in (0, 100):
        digits += 1
    return f"{rate * 100:{'+' if signed and rate else ''}.{digits if abs(rate) != 1 else 0}f}%"


def interval(
    rate: float | None, low: float | None, high: float | None, signed: bool = False
) -> str:
    """A rate with its bounds in percent, rounded outwards."""
    if rate is None or low is None or high is None:
        return percent(rate, signed)
    digits = 0 if high - low >= 0.1 else 1
    scale = 10 ** (digits + 2)
    ends = math.floor(round(low * scale, 6)), math.ceil(round(high * scale, 6))
    first, last = (f"{end / 10**digits:.{digits if end else 0}f}" for end in ends)
    return f"{percent(rate, signed)} ({first}{' to ' if signed else '-'}{last})"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def excerpt(text: str | None, width: int) -> str:
    line = " ".join((text or "")[: width * 8].split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([for_markdown(str(c)) for c in r] for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
