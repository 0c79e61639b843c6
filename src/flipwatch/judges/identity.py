"""A built-in judge's id is a hash of its code and data, so that nobody has to remember it."""

import hashlib
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent


@cache
def fingerprint(*patterns: str) -> str:
    """A hash of these files of the package, but for comment lines and line endings."""
    digest = hashlib.sha256()
    for pattern in patterns:
        for path in sorted(_HERE.glob(pattern)):
            content = path.read_bytes()
            if path.suffix != ".safetensors":
                lines = (line.strip() for line in content.splitlines())
                content = b"\n".join(line for line in lines if line and not line.startswith(b"# "))
            digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:12]


def with_scoring(judge_id: str) -> str:
    """The id of stored verdicts. They hold outcomes too, so a change of scoring must change it."""
    scoring = fingerprint("actions.py", "injection.py", "markers.py", "outcome.py")
    return f"{judge_id}/{scoring[:6]}"
