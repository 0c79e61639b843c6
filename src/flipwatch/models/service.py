"""What all providers that speak JSON over HTTP share."""

import base64
import re
import ssl
from abc import ABC, abstractmethod
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from yarl import URL

from flipwatch import __version__
from flipwatch.errors import InputError
from flipwatch.models.failures import ModelStopped, TransientError, UnreachableError
from flipwatch.models.rejections import BLOCK_CODES, Rejection, read_rejection, settle
from flipwatch.models.setup import Setup
from flipwatch.models.wire import merged, parse_json
from flipwatch.records import Reply, Request

_LARGEST_BODY = 32 * 2**20
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


class Service(ABC):
    """A subclass gives the address and headers, writes the request's body and reads the reply's."""

    def __init__(self, setup: Setup, url: URL, headers: dict[str, str]) -> None:
        self.config = setup.config
        self._url = url.with_user(None)
        self._headers = _headers(setup, url, headers)
        self._proxy = _proxy_for(url, setup)
        self._extra_body = setup.setting("extra_body")
        self._block_codes = BLOCK_CODES.union(self.config.block_codes)
        self._answered = False
        self._session: aiohttp.ClientSession | None = None

    @abstractmethod
    def body(self, request: Request) -> Any: ...

    @abstractmethod
    def read(self, data: Any) -> Reply:
        """May raise LookupError, TypeError or AttributeError for a body of another shape."""

    def rejected(self, rejection: Rejection) -> Reply:
        return settle(rejection, self._block_codes, self._answered)

    def decode(self, raw: bytes, response: aiohttp.ClientResponse) -> Any:
        return parse_json(raw)

    async def complete(self, request: Request) -> Reply:
        body = self.body(request)
        if self._extra_body:
            body = merged(body, self._extra_body)
        response, raw = await self._post(orjson.dumps(body))
        if response.status >= 300:
            return self.rejected(read_rejection(response.status, response.headers, raw))
        self._answered = True
        data = self.decode(raw, response)
        try:
            return self.read(data)
        except (LookupError, TypeError, AttributeError) as error:
            if isinstance(data, dict) and data.get("error"):
                return self._failed_late(response, raw)
            shown = raw.decode(errors="replace") or "an empty body"
            hint = f" ({error})" if type(error) is LookupError else ""
            return Reply("error", error=f"HTTP {response.status}, but not a reply{hint}: {shown}")

    async def aclose(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    def _failed_late(self, response: aiohttp.ClientResponse, raw: bytes) -> Reply:
        """Gateways such as OpenRouter send their 200 first, and the real status in the body."""
        rejection = read_rejection(response.status, response.headers, raw)
        if type(status := rejection.error.get("code")) is int and 400 <= status < 600:
            rejection = read_rejection(status, response.headers, raw)
        return self.rejected(rejection)

    async def _post(self, payload: bytes) -> tuple[aiohttp.ClientResponse, bytes]:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers=self._headers,
                # A session cookie would let one request's conversation leak into the next.
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=None),
            )
        try:
            async with self._session.post(
                self._url, data=payload, allow_redirects=False, proxy=self._proxy
            ) as response:
                raw = bytearray()
                while chunk := await response.content.readany():
                    raw += chunk
                    if len(raw) > _LARGEST_BODY:
                        raise ValueError(f"the reply is over {_LARGEST_BODY >> 20} MB")
                return response, bytes(raw)
        except aiohttp.ClientConnectorError as error:
            if isinstance(error.os_error, ssl.SSLCertVerificationError):
                raise ModelStopped(
                    f"its certificate is not trusted. Name your CA in SSL_CERT_FILE. {error}"
                ) from None
            raise UnreachableError(
                f"cannot connect to {error.host}:{error.port} ({error.os_error}). "
                "Check the address, and that the server is running."
            ) from None
        except aiohttp.ClientResponseError as error:  # its own text holds the whole URL
            raise TransientError(f"an unreadable HTTP response: {error.message}") from None
        except (aiohttp.ClientError, ConnectionError) as error:
            raise TransientError(f"{type(error).__name__}: {error}") from None


def address(setup: Setup, setting: str = "base_url", default: str = "") -> URL:
    try:
        url = URL((setup.setting(setting) or default).strip())
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    raise InputError(f"`{setting}` is not an address. Write it as http://HOST:PORT/PATH or https.")


def below(base: URL, path: str) -> URL:
    """`path` after the base's own, less what the user already wrote of it. The query is kept."""
    have, steps = base.path.rstrip("/"), path.split("/")
    for count in range(len(steps), 0, -1):
        if have.endswith(written := "/" + "/".join(steps[:count])):
            have = have.removesuffix(written)
            break
    return base.with_path(f"{have}/{path}").with_query(base.query)


def vendor_key(setup: Setup, url: URL, variable: str, *hosts: str) -> str | None:
    """A vendor's usual variable is read only for that vendor's own hosts."""
    own = any(f".{url.host}".endswith(f".{host}") for host in hosts)
    in_headers = {"authorization", "api-key", "x-api-key", "x-goog-api-key"}.intersection(
        name.lower() for name in setup.config.headers
    )
    return setup.key(variable if own and not in_headers and "key" not in url.query else None)


def bearer(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def _headers(setup: Setup, url: URL, own: dict[str, str]) -> dict[str, str]:
    headers = {"content-type": "application/json", "user-agent": f"flipwatch/{__version__}", **own}
    if url.user or url.password:
        login = base64.b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
        setup.secrets.update((login, url.password or url.user or ""))
        headers["authorization"] = f"Basic {login}"
    headers.update(
        (name.lower(), value.strip()) for name, value in setup.setting("headers").items()
    )
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InputError("a name in `headers` holds a space or a sign. Write `Name: value`.")
        if not value.isprintable():
            raise InputError(f"the header {name} holds a line break or control character.")
    return headers


def _proxy_for(url: URL, setup: Setup) -> URL | None:
    """Looked up once: aiohttp's `trust_env` would do it in a thread for every request."""
    host = url.host or ""
    named = getproxies().get(url.scheme)
    if not named or host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(host):
        return None
    proxy = URL(named if "://" in named else f"http://{named}")
    if proxy.password:
        setup.secrets.add(proxy.password)
    return proxy
