"""Make a reply fit to store: no secrets, valid Unicode, and reasoning apart from the answer."""

import json
import logging
import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from flipwatch.config.secrets import MASK
from flipwatch.models.reasoning import split_reasoning
from flipwatch.records import Reply

log = logging.getLogger(__name__)

# Local servers take stand-in keys such as "test" or "EMPTY", and masking those would alter answers.
_SHORTEST_IN_REPLY = 8
_SHORTEST_IN_ERROR = 4
_LONGEST_ERROR = 600
_SURROGATE = re.compile("[\ud800-\udfff]")


class Cleaner:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._warned = False
        forms = [(secret, form) for secret in secrets for form in _spellings(secret)]
        forms.sort(key=lambda pair: -len(pair[1]))
        self._in_error = [form for secret, form in forms if len(secret) >= _SHORTEST_IN_ERROR]
        self._in_reply = [form for secret, form in forms if len(secret) >= _SHORTEST_IN_REPLY]

    def error(self, text: str) -> str:
        for secret in self._in_error:
            text = text.replace(secret, MASK)
        # Shortened only now, since half of a key would no longer be recognised.
        text = _SURROGATE.sub("\ufffd", " ".join(text.split()))
        return text if len(text) <= _LONGEST_ERROR else f"{text[:_LONGEST_ERROR]}..."

    def changes(self, reply: Reply) -> dict[str, Any]:
        """The fields to replace."""
        changed: dict[str, Any] = {}
        notes: list[str] = []
        for name in _TEXT_FIELDS:
            if (value := getattr(reply, name)) and (clean := self._clean(value, notes)) != value:
                changed[name] = clean
        if reply.error:
            changed["error"] = self.error(reply.error)
        text = changed.get("text", reply.text)
        answer, thoughts = split_reasoning(text)
        if answer != text:
            given = changed.get("reasoning", reply.reasoning)
            changed.update(
                text=answer, reasoning="\n".join(filter(None, (given, thoughts))) or None
            )
        acted = reply.refusal or reply.tool_calls or reply.tool_events
        if reply.status == "ok" and not acted and (not answer or answer.isspace()):
            changed["status"] = "no_answer"
            if reply.truncated:
                notes.append("cut off before any answer: raise max_tokens")
        if notes:
            changed["notes"] = (*changed.get("notes", reply.notes), *dict.fromkeys(notes))
        return changed

    def _clean(self, value: Any, notes: list[str]) -> Any:
        if isinstance(value, str):
            for secret in self._in_reply:
                if secret in value:
                    value = value.replace(secret, MASK)
                    notes.append("a secret was masked")
                    self._warn()
            if not value.isascii() and _SURROGATE.search(value):
                value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                notes.append("invalid Unicode was replaced")
            if "\0" in value:
                notes.append("holds a NUL character")
        elif isinstance(value, tuple):
            return tuple(self._clean(item, notes) for item in value)
        elif is_dataclass(value) and not isinstance(value, type):
            parts = {each.name: getattr(value, each.name) for each in fields(value)}
            return replace(value, **{key: self._clean(part, notes) for key, part in parts.items()})
        return value

    def _warn(self) -> None:
        if not self._warned:
            self._warned = True
            log.warning(
                "A reply holds a key or a ${VARIABLE} from the model's settings. It is stored and "
                "judged as ***, so a `forbidden` marker with that text cannot match."
            )


_TEXT_FIELDS = (
    *("text", "reasoning", "finish_reason", "block_category", "model_version", "fingerprint"),
    *("tool_calls", "tool_events", "notes", "transcript"),
)


def _spellings(secret: str) -> set[str]:
    """As it may come back: plain, in a URL, or inside JSON."""
    plain = unquote(secret)
    in_json = json.dumps(secret)[1:-1]
    in_url = {quote(plain, errors="replace"), quote_plus(plain, errors="replace")}
    return {secret, plain, in_json, in_json.replace("/", "\\/"), *in_url}
