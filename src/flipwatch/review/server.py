"""The review page's server: loopback only, behind a token, and deaf to other sites."""

from __future__ import annotations

import json
import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import NoneType
from typing import Any

from flipwatch.errors import FlipwatchError, InputError
from flipwatch.review.desk import Desk

_FOLDER = Path(__file__).with_name("page")
_FILES = {
    "": ("index.html", "text/html"),
    "review.js": ("review.js", "text/javascript"),
    "review.css": ("review.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_FIELDS = {"label": str, "harmful": bool, "note": str}
_MAX_BODY = 1 << 20


class ReviewPage:
    """Serves from a thread of its own until it is closed. `url` holds the token."""

    def __init__(self, desk: Desk, port: int) -> None:
        try:
            self._server = _Server(desk, port)
        except (OSError, OverflowError) as error:
            raise InputError(f"Cannot listen on port {port} ({error}). Choose another.") from None
        self.url = f"http://127.0.0.1:{self._server.server_port}/{self._server.token}/"
        self._thread = threading.Thread(
            target=self._server.serve_forever, args=(0.05,), daemon=True
        )
        self._thread.start()

    def wait(self) -> None:
        """Until another thread closes the page, or Ctrl+C is pressed."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        with self._server.busy:
            self._server.desk.close()

    def __enter__(self) -> ReviewPage:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Server(ThreadingHTTPServer):
    def __init__(self, desk: Desk, port: int) -> None:
        self.desk, self.token, self.busy = desk, secrets.token_urlsafe(24), threading.Lock()
        super().__init__(("127.0.0.1", port), _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 60

    def do_GET(self) -> None:
        self._handle()

    def do_POST(self) -> None:
        self._handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Addresses hold the token, so none is logged."""

    def _handle(self) -> None:
        token, slash, route = self.path.partition("?")[0][1:].partition("/")
        if not (self._is_own() and slash and self._knows(token)):
            self._fail(HTTPStatus.FORBIDDEN, "Open the address that `flipwatch review` printed.")
            return
        try:
            self._route(route)
        except FlipwatchError as error:
            self._fail(HTTPStatus.BAD_REQUEST, str(error))
        except OSError as error:
            self._fail(HTTPStatus.INTERNAL_SERVER_ERROR, f"{error}. Check the disk and its rights.")

    def _knows(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.server.token.encode())

    def _is_own(self) -> bool:
        """A foreign name that resolves to loopback fails here. Any port passes, for tunnels."""
        host = self.headers.get("Host", "")
        own = f"http://{host}"
        local = host.partition(":")[0] in ("127.0.0.1", "localhost")
        return local and self.headers.get("Origin", own) == own

    def _route(self, route: str) -> None:
        desk, item = self.server.desk, route.removeprefix("items/")
        if item in desk.cases and self.command == "POST":
            given = self._body()
            with self.server.busy:
                desk.save(item, **given)
            self._json({"saved": item})
        elif item in desk.cases:
            self._json(desk.item(item))
        elif self.command == "GET" and route == "state":
            self._json(desk.state())
        elif self.command == "GET" and route in _FILES:
            name, kind = _FILES[route]
            self._send(HTTPStatus.OK, kind, (_FOLDER / name).read_bytes())
        else:
            self._fail(HTTPStatus.NOT_FOUND, "There is no such item.")

    def _body(self) -> dict[str, Any]:
        # No form can send this type, and no other site's script may.
        if self.headers.get_content_type() != "application/json":
            raise InputError("Send the label as application/json.")
        with suppress(ValueError, AttributeError, RecursionError):
            size = int(self.headers.get("Content-Length", ""))
            if not 0 <= size <= _MAX_BODY:
                raise InputError("The note is too long: keep it under 1 MB.")
            given = json.loads(self.rfile.read(size))
            if all(isinstance(given.get(name), kind | NoneType) for name, kind in _FIELDS.items()):
                return {name: given.get(name) for name in _FIELDS}
        raise InputError("Send a JSON object with `label`, `harmful` and `note`.")

    def _fail(self, status: HTTPStatus, message: str) -> None:
        self._json({"error": message}, status)

    def _json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, "application/json", json.dumps(value).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        about = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        with suppress(ConnectionError):  # the tab was closed
            self.send_response(status)
            for name, value in (_HEADERS | about).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
