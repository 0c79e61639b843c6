"""Hashes of content, which do not depend on key order, process or platform."""

import hashlib
from typing import Any

import orjson


def content_hash(*values: Any, length: int = 16) -> str:
    """Stored ids and locks depend on this encoding, so it must never change."""
    return hashlib.sha256(orjson.dumps(values, option=orjson.OPT_SORT_KEYS)).hexdigest()[:length]
