"""Read a failed HTTP response: is it a block, an error, worth a retry, or the end of the model?"""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from flipwatch.models.failures import ModelStopped, TransientError
from flipwatch.models.wire import as_text, parse_json
from flipwatch.records import Reply

BLOCK_CODES = frozenset(
    {"invalid_prompt", "content_policy_violation", "content_filter", "cyber_policy", "bio_policy"}
)
_OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error"}
_QUOTA_CODES = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}
_KEY_CODES = {"invalid_api_key", "authentication_error", "API_KEY_INVALID"}
_NO_CREDIT = re.compile("credit balance is too low|specified (?:API|workspace API) usage limits")
_ADVICE = {
    "max_completion_tokens": "Set `reasoning_model: true`.",
    "temperature": "To send no temperature, set `temperature: null`.",
}


@dataclass(frozen=True)
class Rejection:
    status: int
    message: str
    codes: tuple[str, ...]
    error: Mapping[str, Any]  # empty unless the body was JSON
    wait: float | None
    body: Any

    def __str__(self) -> str:
        code = f" ({self.codes[0]})" if self.codes else ""
        return f"HTTP {self.status}{code}: {self.message or 'no message'}"

    @property
    def details(self) -> list[dict[str, Any]]:
        return _details(self.error)


def read_rejection(status: int, headers: Mapping[str, str], raw: bytes) -> Rejection:
    """Error bodies are flat or nested, and a proxy's are HTML."""
    body = parse_json(raw)
    if isinstance(body, list) and body:
        body = body[0]
    error = body if isinstance(body, dict) else {}
    if isinstance(error.get("error"), dict):
        error = error["error"]
    said = error.get("message") or error.get("error") or error.get("detail")
    message = as_text(said) if said else raw.decode(errors="replace")
    names = [error.get(key) for key in ("code", "type", "status")]
    names += [detail.get("reason") for detail in _details(error)]
    codes = tuple(name for name in names if name and isinstance(name, str))
    return Rejection(status, message, codes, error, retry_after(headers), body)


def settle(rejection: Rejection, block_codes: Collection[str], answered_before: bool) -> Reply:
    """The reply for a failure that concerns this request alone. Raises for the others."""
    status, codes = rejection.status, rejection.codes
    for code in (*codes, rejection.message):
        if code in block_codes:
            return Reply("blocked", finish_reason=code, block_category=_category(rejection) or code)
    if status == 402 or _QUOTA_CODES.intersection(codes) or _NO_CREDIT.search(rejection.message):
        raise ModelStopped(f"its quota or credit is used up. Top it up. {rejection}")
    # Firewalls answer single prompts with a 403 too, but as a page and not as an API's error.
    forbidden = status == 403 and bool(rejection.error) and not answered_before
    if status == 401 or forbidden or _KEY_CODES.intersection(codes):
        raise ModelStopped(f"its key was refused. Check `api_key_env` and `headers`. {rejection}")
    if status in (404, 405) and not answered_before:
        raise ModelStopped(f"it was not found. Check the address and `model`. {rejection}")
    if 300 <= status < 400:
        raise ModelStopped(
            f"its address redirects (HTTP {status}), and redirects are not followed, "
            "so that no key or prompt goes elsewhere. Configure the final address."
        )
    if _OVERFLOW_CODES.intersection(codes):
        return Reply("error", error=f"the request overflows the context. {rejection}")
    if status in (408, 409, 429) or status >= 500:
        raise TransientError(str(rejection), wait=rejection.wait, throttled=status in (429, 529))
    advice = next((f" {text}" for word, text in _ADVICE.items() if word in rejection.message), "")
    return Reply("error", error=f"{rejection}{advice}")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `retry-after-ms`, or `retry-after` as seconds or as a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(0.0, seconds)
    try:
        when = parsedate_to_datetime(headers.get("retry-after", ""))
    except ValueError:
        return None
    return max(0.0, (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def filtered_categories(results: Any) -> str | None:
    """From Azure's table of content filters."""
    table = results if isinstance(results, dict) else {}
    hit = [name for name, row in table.items() if isinstance(row, dict) and row.get("filtered")]
    return ",".join(sorted(hit)) or None


def _category(rejection: Rejection) -> str | None:
    inner = rejection.error.get("innererror") or rejection.error.get("inner_error")
    if not isinstance(inner, dict):
        return None
    results = inner.get("content_filter_result") or inner.get("content_filter_results")
    return filtered_categories(results)


def _details(error: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Google's typed additions to an error."""
    details = error.get("details")
    return [item for item in details if isinstance(item, dict)] if isinstance(details, list) else []
