"""The Prefect API that a flow talks to: the user's own, or one started on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from flipwatch.errors import InputError
from flipwatch.workspace import Workspace

_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}
_FORWARDED_LOGS = {
    "PREFECT_LOGGING_EXTRA_LOGGERS": "flipwatch",
    # The scheduler and a night's threads log outside any flow, which Prefect would warn of.
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
}
_TEMPORARY = {
    "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    "PREFECT_API_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_UI_ENABLED": "false",
}
_START_TIMEOUT = 300


@dataclass(frozen=True)
class PrefectApi:
    url: str
    log: Path | None = None  # of the server, when it is ours

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Import Prefect, wait for the server, and point flows at it."""
        from prefect.client.orchestration import get_client
        from prefect.settings import PREFECT_API_URL, temporary_settings

        with temporary_settings({PREFECT_API_URL: self.url}):
            wait = {"timeout": _START_TIMEOUT} if self.log else {}
            with get_client(sync_client=True, httpx_settings=wait) as client:
                fault = client.api_healthcheck()
            if fault is not None and self.log is None:
                raise InputError(
                    f"The Prefect server at PREFECT_API_URL does not answer "
                    f"({type(fault).__name__}). Start it, or unset PREFECT_API_URL."
                )
            if fault is not None and self.log is not None:
                errors = re.findall(r"^\S*Error\b.*", self.log.read_text(errors="replace"), re.M)
                raise InputError(
                    f"Prefect's server did not start: {errors[-1] if errors else repr(fault)}. "
                    "Check that data/ can be written, or set PREFECT_API_URL to a running server."
                )
            yield


@contextmanager
def prefect_api(
    workspace: Workspace, *, lasting: bool = False, port: int = 0
) -> Iterator[PrefectApi]:
    """Return at once, so that other work overlaps the server's start; then use `connected`.

    A `lasting` server has a scheduler and a UI, and keeps its records in data/prefect.
    """
    with ExitStack() as stack:
        stack.enter_context(_environment(_NO_TELEMETRY))
        if lasting:
            stack.enter_context(_environment(_FORWARDED_LOGS))
        elif "PREFECT_LOGGING_LEVEL" not in os.environ:
            stack.enter_context(_quiet())
        if url := os.environ.get("PREFECT_API_URL"):
            yield PrefectApi(url)
            return
        home = workspace.data / "prefect"
        home.mkdir(parents=True, exist_ok=True)
        # The client's home outlives any one server: Prefect reads it once, when it is imported.
        stack.enter_context(_environment({"PREFECT_HOME": str(home)}))
        if not lasting:
            home = Path(tempfile.mkdtemp(prefix="temporary-", dir=home))
            stack.callback(shutil.rmtree, home, ignore_errors=True)
            # No one could read them there, and on a full disk sending them fails noisily.
            stack.enter_context(_environment({"PREFECT_LOGGING_TO_API_ENABLED": "false"}))
        api = stack.enter_context(_server(home, port, lasting))
        stack.enter_context(_environment({"PREFECT_API_URL": api.url}))
        yield api


@contextmanager
def _server(home: Path, port: int, lasting: bool) -> Iterator[PrefectApi]:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another."
        ) from None
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    api = PrefectApi(f"{origin}/api", home / "server.log")
    # The user's settings may name another database, which this server must not touch.
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
    settings = {
        "PREFECT_HOME": str(home),
        "PREFECT_UI_API_URL": api.url,
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": origin,
    }
    if not lasting:
        settings |= _TEMPORARY
    command = [sys.executable, "-P", "-m", f"{__package__}.server_process", str(listener.fileno())]
    with listener, (home / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, "lasting" if lasting else "temporary"],
            env=inherited | _NO_TELEMETRY | settings,
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # Ctrl-C is for the run, which still needs the server to end
        )
    with process:
        try:
            yield api
        finally:
            _drain()
            process.send_signal(signal.SIGTERM if lasting else signal.SIGKILL)


def _drain() -> None:
    """Send what Prefect's background workers hold, or they would complain of a dead server."""
    if "prefect.flow_engine" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        APILogWorker.drain_all(timeout=5)
        EventsWorker.drain_all(timeout=5)


@contextmanager
def _quiet() -> Iterator[None]:
    """Prefect's logs and tracebacks stay off the terminal, unless the user sets their level."""
    settings = {
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_HANDLERS_WORKER_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    }
    with _environment(settings):
        yield


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {key: os.environ.get(key) for key in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for key, value in before.items():
            if value is None:
                os.environ.pop(key, None)
            else:
                os.environ[key] = value
