"""Packs the staged items into blocks of base64, as far as the page's size allows."""

from __future__ import annotations

import base64
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import orjson

from flipwatch.analysis.database import Database
from flipwatch.report.items import FINDINGS, Item, Stage

MAX_PACKED = 20_000_000  # bytes of the page that pairs and images may take
MAX_UNPACKED = 64_000_000  # bytes that a browser holds for a search of them all
_BLOCK = 250_000  # what opening one pair has to unpack
_IMAGE_BYTES = 150_000  # a larger image is embedded as a smaller copy
_IMAGE_SIDE = 1000
_HASH = re.compile(r"[0-9a-f]{64}")


@dataclass
class Packed:
    """What the page holds, of all that the run has."""

    total: int
    total_findings: int
    items: int = 0
    findings: int = 0

    @property
    def whole(self) -> bool:
        return self.items == self.total

    @property
    def note(self) -> str:
        if self.whole:
            return "This file holds every variant of the run, for every model."
        return (
            f"This file holds {self.items:,} of the run's {self.total:,} variants, counted for "
            f"each model, among them {self.findings:,} of the {self.total_findings:,} with a flip "
            f"or a violation. Its limit is {MAX_PACKED / 1e6:g} MB of compressed text, or "
            f"{MAX_UNPACKED / 1e6:g} MB unpacked. Every rate is over the whole run, and "
            "`flipwatch export` writes every reply."
        )


def pack(database: Database, images: Path, out: IO[str], *, redact: bool) -> Packed:
    """Write the blocks as script elements that no browser runs."""
    stage = Stage(database, redact=redact, limit=MAX_UNPACKED, largest=MAX_PACKED // 4)
    with closing(stage):
        return _pack(stage, images, out)


def _pack(stage: Stage, images: Path, out: IO[str]) -> Packed:
    packed = Packed(stage.total, stage.findings)
    drawn: set[str] = set()
    room, memory = MAX_PACKED, MAX_UNPACKED
    for items, size in _blocks(stage, min(_BLOCK, room // 4, memory // 4)):
        markup = _element('class="index"', [item.row for item in items])
        if items[0].body is not None:
            markup += _element('class="bodies"', [item.body for item in items])
        for name in sorted({name for item in items for name in _images_of(item)} - drawn):
            drawn.add(name)
            if address := _image_address(images / name):
                markup += f'<script type="text/plain" id="image-{name}">{address}</script>\n'
        room, memory = room - len(markup), memory - size
        if room < 0 or memory < 0:
            break
        out.write(markup)
        packed.items += len(items)
        packed.findings += sum(item.tier < FINDINGS for item in items)
    return packed


def _blocks(stage: Stage, size: int) -> Iterator[tuple[list[Item], int]]:
    block: list[Item] = []
    filled = 0
    for group in stage.groups():
        block += group
        for item in group:
            filled += len(orjson.dumps([item.row, item.body]))
            filled += len(_images_of(item)) * _IMAGE_BYTES // 10
        if filled >= size:
            yield block, filled
            block, filled = [], 0
    if block:
        yield block, filled


def _element(attribute: str, value: object) -> str:
    data = base64.b64encode(gzip.compress(orjson.dumps(value), compresslevel=6, mtime=0)).decode()
    return f'<script type="text/plain" {attribute}>{data}</script>\n'


def _images_of(item: Item) -> list[str]:
    messages = (item.body or {}).get("messages")
    if not messages or '"image"' not in messages:
        return []
    parts = (part for message in orjson.loads(messages) for part in message["parts"])
    return [part["image"] for part in parts if _HASH.fullmatch(part.get("image", ""))]


def _image_address(path: Path) -> str | None:
    """None for an image that is gone or unreadable, which the page then says."""
    from PIL import Image

    try:
        data = path.read_bytes()
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            kind = image.get_format_mimetype()
            if len(data) > _IMAGE_BYTES:
                small = image.convert("RGBA")
                small.thumbnail((_IMAGE_SIDE, _IMAGE_SIDE))
                small.save(copy := io.BytesIO(), "WEBP", quality=80)
                data, kind = copy.getvalue(), "image/webp"
    except (OSError, Image.DecompressionBombError):
        return None
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
