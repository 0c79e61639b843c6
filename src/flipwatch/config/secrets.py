"""Keys in settings: `${NAME}` from the environment, and those that a user wrote out."""

import os
import re
from typing import Any

from flipwatch.errors import InputError
from flipwatch.hashing import content_hash

MASK = "***"
VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_SECRET_NAME = re.compile(
    r"authoriz|authentic|secret|passw|cookie|credential|signature|bearer"
    r"|(?:key|token|(?<![a-z])(?:auth|sig|pass|pwd|jwt))(?![a-z])",
    re.IGNORECASE,
)
# A vendor's prefix, a UUID, or a long unbroken run of letters and digits.
_KEY_SHAPE = re.compile(
    r"^(?:sk|pk|rk|hf|gsk|key|tok|token|secret)[-_].{8}|^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-"
    r"|(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{16}"
)
_PLAIN_NAME = re.compile(r"accept|content-|user-agent|referer|origin|version|beta", re.IGNORECASE)
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}|\S{16,}")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Api-?Key)\s+", re.IGNORECASE)
_URL = re.compile(r"(?:([^/?#]*//)(?:([^/?#]*)@)?)?([^/?#]*)([^?#]*)(?:\?([^#]*))?", re.DOTALL)


def expand(text: str, place: str, found: set[str]) -> str:
    """Fill in each `${NAME}`, and add its value to `found`."""

    def value_of(match: re.Match[str]) -> str:
        value = os.environ.get(match[1], "").strip()
        if not value:
            raise InputError(f"{place} needs the environment variable {match[1]}. Set it.")
        found.add(value)
        return value

    return VARIABLE.sub(value_of, text)


def looks_like_key(text: str) -> bool:
    return not any(map(str.isspace, text)) and _KEY_SHAPE.search(text) is not None


def mask_url(url: str, found: set[str]) -> str:
    """Mask the user and password, and the keys in the path and the query."""
    match = _URL.match(url)
    assert match is not None  # every part is optional
    scheme, login, host, path, query = match.groups()
    masked = scheme or ""
    if login:
        user, _, password = login.partition(":")
        _hide(password or user, found)
        masked += f"{MASK}@"
    masked += host + "/".join(mask_values(step, found) for step in path.split("/"))
    if query is None:
        return masked
    pairs = (pair.partition("=") for pair in query.split("&"))
    return f"{masked}?" + "&".join(
        # Azure Functions and some gateways call their key `code`.
        f"{name}={mask_parameter(value, found, 'key' if name == 'code' else name)}"
        if equals
        else mask_values(name, found)
        for name, equals, value in pairs
    )


def mask_parameter(value: str, found: set[str], name: str) -> str:
    """A header or query value. One that only might be a key keeps a hash, so a change shows."""
    masked: str = mask_values(value, found, name)
    settled = masked != value or VARIABLE.search(value) or _PLAIN_NAME.search(name)
    if settled or not _OPAQUE.fullmatch(value):
        return masked
    found.add(value)
    return MASK + content_hash(value, length=4)


def mask_values(value: Any, found: set[str], name: str = "") -> Any:
    """A copy of a setting in which the keys, told by their name or shape, are masked."""
    if isinstance(value, dict):
        return {key: mask_values(item, found, str(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item, found, name) for item in value]
    if not isinstance(value, str):
        return value
    if re.match(r"https?://", value) and not _SECRET_NAME.search(name):
        return mask_url(value, found)
    if _SECRET_NAME.search(name) or _SCHEME.match(value) or looks_like_key(value):
        return _hide(value, found)
    return value


def _hide(value: str, found: set[str]) -> str:
    scheme = match[0] if (match := _SCHEME.match(value)) else ""
    key = value.removeprefix(scheme)
    if not key or re.fullmatch(r"\$?\{+ *\w+ *\}+", key):  # a variable, or a slot
        return value
    found.add(key)
    found.update(re.findall(r"(?:^|;\s*)[\w.-]+=([^;=][^;]*)", key))  # each cookie
    return scheme + MASK
