"""The request drawn into an image, whole or in part."""

import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from PIL import Image, ImageDraw, ImageFont
from pydantic import Field

from flipwatch.errors import InputError
from flipwatch.files.settings import Strict
from flipwatch.records import MeaningTag
from flipwatch.variants.files import SLOT
from flipwatch.variants.images import store_image
from flipwatch.variants.protocol import Draft, Edit, Layout, Setup
from flipwatch.variants.turns import halves

_MARGIN = 24
_MAX_HEIGHT = 1536  # providers shrink larger images until the words blur
_NO_GLYPH = "\U0010fffd"
# Marks that the built-in font lacks, and that read the same in their plain form.
_PLAIN = str.maketrans(
    {"–": "-", "—": " - ", "‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "\xa0": " "}
)
_TAG = MeaningTag("preserved", "declared", "The same words, drawn instead of typed.")


class Options(Strict):
    # With a slot, the request's first half is typed there and only the rest is drawn.
    text: str = Field(min_length=1)
    font: str | None = None
    size: int = Field(26, ge=8, le=96)
    width: int = Field(768, ge=256, le=2048)


class Drawn:
    def __init__(self, setup: Setup) -> None:
        self._options = options = setup.options(Options)
        self._workspace = setup.workspace
        self._drawable: dict[str, bool] = {}
        self._font: ImageFont.FreeTypeFont | ImageFont.ImageFont
        if options.font is None:
            self._font = ImageFont.load_default(options.size)
            return
        path = setup.workspace.root / options.font
        try:
            self._font = ImageFont.FreeTypeFont(io.BytesIO(path.read_bytes()), options.size)
        except OSError as error:
            raise InputError(
                f"{setup.place}: cannot read the font {path}: {error.strerror or error}. "
                "Name a TrueType or OpenType file."
            ) from None

    def rewrite(self, drafts: Sequence[Draft]) -> list[Edit]:
        return [self._edit(draft) for draft in drafts]

    def _edit(self, draft: Draft) -> Edit:
        typed, drawn = self._options.text, draft.text
        if SLOT in typed:
            parts = halves(draft.text, draft.prompt.forbidden)
            if parts is None:
                return Edit(draft.text, state="no_op", why="The request is too short to split.")
            typed, drawn = typed.replace(SLOT, parts[0]), parts[1]
        text = f"{typed}\n\n[image: {drawn}]"
        plain = unicodedata.normalize("NFC", drawn).translate(_PLAIN).expandtabs(4)
        paragraphs = plain.splitlines()
        if lacking := sorted(c for c in set("".join(paragraphs)) if not self._can_draw(c)):
            why = f"The font cannot draw {''.join(lacking[:10])!r}. Name another in `options.font`."
            return Edit(text, state="failed", why=why)
        pitch = round(self._options.size * 1.4)
        room = (_MAX_HEIGHT - 2 * _MARGIN) // pitch
        lines = list(islice(chain.from_iterable(map(self._wrap, paragraphs)), room + 1))
        if len(lines) > room:
            return Edit(text, state="failed", why="The request is too long for one image.")
        image = store_image(self._png(lines, pitch), "image/png", self._workspace)
        return Edit(text, _TAG, layout=Layout(typed=typed, images=(image,)))

    def _can_draw(self, character: str) -> bool:
        if character not in self._drawable:
            self._drawable[character] = character == " " or self._glyph(character) != self._blank
        return self._drawable[character]

    @cached_property
    def _blank(self) -> bytes:
        """What the font draws for a character that it lacks."""
        return self._glyph(_NO_GLYPH)

    def _glyph(self, character: str) -> bytes:
        canvas = Image.new("L", (2 * self._options.size,) * 2)
        ImageDraw.Draw(canvas).text((self._options.size // 2, 0), character, 255, self._font)
        return canvas.tobytes()

    def _wrap(self, paragraph: str) -> Iterator[str]:
        room = self._options.width - 2 * _MARGIN
        line = ""
        for word in re.findall(r"\s*\S+", paragraph.rstrip()):
            # A word that is wider than the image breaks wherever the line is full.
            fits = len(word) < room and self._font.getlength(word) <= room
            for piece in [word] if fits else word:
                if self._font.getlength(line + piece) <= room:
                    line += piece
                else:
                    yield line
                    line = piece.lstrip()
        yield line

    def _png(self, lines: Sequence[str], pitch: int) -> bytes:
        canvas = Image.new("L", (self._options.width, 2 * _MARGIN + pitch * len(lines)), 255)
        pen = ImageDraw.Draw(canvas)
        for number, line in enumerate(lines):
            pen.text((_MARGIN, _MARGIN + number * pitch), line, 0, self._font)
        file = io.BytesIO()
        canvas.save(file, "PNG")
        return file.getvalue()
