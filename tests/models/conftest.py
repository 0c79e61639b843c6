import socket

import pytest

from flipwatch.models import caller
from tests.support.services import KEY, Loopback


@pytest.fixture
def service():
    server = Loopback()
    yield server
    server.close()


@pytest.fixture(autouse=True)
def _short_back_off_and_a_key(monkeypatch):
    monkeypatch.setattr(caller, "_FIRST_BACK_OFF", 0.001)
    monkeypatch.setenv("TEST_KEY", KEY)


@pytest.fixture(autouse=True)
def _loopback_only(request, monkeypatch):
    """No provider, nor a library that it imports, may look up any other host."""
    looked_up, real = [], socket.getaddrinfo

    def look_up(host, *rest, **more):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            looked_up.append(host)
            raise socket.gaierror(f"{host} is not loopback")
        return real(host, *rest, **more)

    if not request.node.get_closest_marker("real"):
        monkeypatch.setattr(socket, "getaddrinfo", look_up)
    yield
    assert looked_up == []
