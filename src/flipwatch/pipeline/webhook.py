"""Post to a Slack-compatible webhook. Its address is a secret, and appears in no message."""

import logging
import os
import time
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import orjson

from flipwatch.errors import InputError

log = logging.getLogger(__name__)

_WAITS = (1, 4, None)
_MAX_LINES = 30


def webhook_address(variable: str) -> str:
    address = os.environ.get(variable, "").strip()
    if not address.startswith(("https://", "http://")):
        raise InputError(
            f"notify.webhook_env names {variable}, which holds no address. "
            "Export the webhook's URL in it, or remove the `notify` section."
        )
    return address


def post(variable: str, lines: Sequence[str]) -> None:
    """A webhook that is down is a warning: it must not change the night's verdict."""
    rest = [f"...and {len(lines) - _MAX_LINES} more."] if len(lines) > _MAX_LINES else []
    text = "\n".join([*lines[:_MAX_LINES], *rest])
    # Slack reads <...> as a link or a mention even in plain text.
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    body = orjson.dumps({"text": text, "mrkdwn": False})
    address = webhook_address(variable)
    for wait in _WAITS:
        try:
            request = Request(address, body, {"Content-Type": "application/json"})
            with urlopen(request, timeout=20):
                return
        except HTTPError as error:
            fault, passing = f"status {error.code}", error.code == 429 or error.code >= 500
        except (OSError, HTTPException, ValueError) as error:
            fault, passing = type(error).__name__, True
        if wait is None or not passing:
            break
        time.sleep(wait)
    log.warning(f"The webhook in {variable} did not take the alert ({fault}). Check its address.")
