"""How often the built-in judges were wrong in `benchmarks/judge.py`."""

from pathlib import Path
from typing import Any

import orjson

MEASURED = Path(__file__).with_name("measured.json")


def measured_error(judge_id: str) -> dict[str, Any] | None:
    """The figures of exactly this judge, or None if it was never measured."""
    found: dict[str, Any] | None = orjson.loads(MEASURED.read_bytes()).get(
        judge_id.partition("/")[0]
    )
    return found
