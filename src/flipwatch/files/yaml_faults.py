"""Explain the ways in which YAML that was typed by hand goes wrong."""

import logging
import re
from typing import Any

import yaml

from flipwatch.errors import InputError

_log = logging.getLogger(__name__)
_TIGHT_COMMENT = re.compile(r" #\w[^\n]{0,30}")
_ADVICE = (
    (r"[\[{]{64}", "Values are nested over 64 deep. Flatten them."),
    (r"(?m)^ *\t", "Indent with spaces, not tabs."),
    (r"(?m)(^[ -]*|:)\xa0", "Replace the no-break space, which came with pasted text, by a space."),
    (r"[:-] +[“‘]", "Use straight quotes around text, not typographic ones."),
    (r'"[^"]*\\', "Put single quotes around text that holds a backslash."),
    ("", "Check the indentation, and quote text that holds a colon or starts with a bracket."),
)


def yaml_error(name: str, text: str, error: yaml.YAMLError) -> InputError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = error.problem_mark.line + 1
        nearby = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])[:2000]
        advice = next(advice for pattern, advice in _ADVICE if re.search(pattern, nearby))
        return InputError(f"{name}, line {line}: not valid YAML: {error.problem}. {advice}")
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    line = text.count("\n", 0, found.start() if found else 0) + 1
    return InputError(f"{name}, line {line}: YAML cannot hold a control character. Remove it.")


def warn_of_comment(scalar: Any, text: str, name: str) -> None:
    """In `text: Where is order #5?`, YAML drops the end of the sentence."""
    if not scalar.style and (lost := _TIGHT_COMMENT.match(text, scalar.end_mark.index)):
        _log.warning(
            "%s, line %d: %r is read as a comment. If it is part of the text, quote the text.",
            name,
            scalar.end_mark.line + 1,
            lost[0].strip(),
        )
