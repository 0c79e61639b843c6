"""Keep users' text as text in a terminal, a spreadsheet and Markdown."""

import re

# Control characters but for tab and newline, bidirectional overrides, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_MARKDOWN = re.compile(r"[\\`*\[\]|~#!$@:]|(?<![^\W_])_|_(?![^\W_])")


def for_terminal(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def for_spreadsheet(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_spreadsheet(text: str) -> str:
    """The inverse of `for_spreadsheet`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def for_markdown(text: str) -> str:
    """One line that is safe in a paragraph or a table cell."""
    line = _MARKDOWN.sub(r"\\\g<0>", " ".join(for_terminal(text).split()))
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
