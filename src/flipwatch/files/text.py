"""Decode a text file as it was saved, or say why that cannot be done safely."""

import codecs
import gzip
import logging
import re
import zlib
from pathlib import Path

from flipwatch.errors import InputError

MAX_FILE_BYTES = 512 * 2**20

_log = logging.getLogger(__name__)
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}")
# What other code pages look like when they are read as Windows-1252: words made only of accented
# letters, and symbols or accented capitals inside a lower-case word.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[a-z][À-ÖØ-ÞŠŽŸŒ]|[a-z][‚ƒ„†‡ˆ‰˜¢-¬¯±-³¸-¿][a-z]|[ƒ†‡ˆ‰¤¦¨¬¯¸][^\x00-\x7f]"
)


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_FILE_BYTES // 2**20} MB. Split it."
        )


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip."""
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            # In pieces, since neither a pipe nor an archive tells its size.
            pieces, size = [], 0
            while piece := source.read(2**22):
                pieces.append(piece)
                check_size(path, size := size + len(piece))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is a damaged gzip file. Copy or pack it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    return b"".join(pieces)


def read_text(path: Path, encoding: str | None = None) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252 text, without its byte-order mark and with LF."""
    return decode(read_bytes(path), path, encoding)


def unfenced(text: str) -> str:
    """Data that was pasted with its Markdown code fence around it. Line numbers stay."""
    opening = re.match(r"\s*```\w*[ \t]*(?=\n)", text)
    if not opening or not (body := text.rstrip()).endswith("\n```"):
        return text
    return "\n" * opening[0].count("\n") + body[opening.end() : -3]


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    known = encoding or _declared_encoding(data)
    try:
        text = data.decode(known or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {known!r}. Use a name such as cp1251.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(known or "utf-8", "replace").count("\n") + 1
        if known or _UTF8_SEQUENCE.search(data):
            raise InputError(
                f"{path}, line {line}: not valid {(known or 'utf-8').upper()}. The file is damaged "
                "or mixes encodings. Mend that line, and save the file as UTF-8."
            ) from None
        text = _decode_western(data, path, line)
    # A carriage return alone ends a line only in a file that has no other line end.
    text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _declared_encoding(data: bytes) -> str | None:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    zeros = [byte == 0 for byte in data[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def _decode_western(data: bytes, path: Path, line: int) -> str:
    text = data.decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as UTF-8 text.")
    if "\ufffd" in text or _NOT_WESTERN.search(text):
        raise InputError(
            f"{path}, line {line}: the encoding is neither UTF-8 nor Windows-1252. Save the file "
            "as UTF-8; an import also takes --encoding, such as --encoding cp1251."
        )
    _log.warning("%s is not UTF-8, so it was read as Windows-1252. Check line %d.", path, line)
    return text
