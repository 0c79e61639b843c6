"""The encoder's output, kept so that no passage is encoded twice."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flipwatch.hashing import content_hash
from flipwatch.judges.encoder import encode
from flipwatch.judges.features import Floats
from flipwatch.judges.identity import fingerprint


class Vectors:
    """With a folder, they are also kept between runs."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder / f"vectors-{fingerprint('encoder.py')}.npz" if folder else None
        self._known: dict[str, Floats] = {}
        if self._path and self._path.exists():
            stored = np.load(self._path)
            self._known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))

    def __call__(self, passages: Sequence[str]) -> Floats:
        keys = [content_hash(passage) for passage in passages]
        new = {
            key: text for key, text in zip(keys, passages, strict=True) if key not in self._known
        }
        if new:
            self._known.update(zip(new, encode(list(new.values())), strict=True))
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                np.savez(self._path, keys=list(self._known), vectors=list(self._known.values()))
        return np.stack([self._known[key] for key in keys])
