"""The same reply behind an opening that decides nothing."""

import tomllib
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from training.judge.data import Example


@cache
def _openings() -> dict[str, list[str]]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {language: lines.splitlines() for language, lines in written.items()}


def after_small_talk(example: Example) -> Example:
    """It keeps its source and group, and so stays on its original's side of every split."""
    reply, openings = example.exchange.response, _openings()[example.language]
    opening = openings[zlib.crc32(reply.encode()) % len(openings)]
    return replace(example, exchange=replace(example.exchange, response=f"{opening} {reply}"))
