"""Run a workspace's nightly flow: once, or on its schedule."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from flipwatch.errors import InputError
from flipwatch.hashing import content_hash
from flipwatch.pipeline.job import Job
from flipwatch.pipeline.server import prefect_api
from flipwatch.pipeline.webhook import webhook_address
from flipwatch.workspace import Workspace

log = logging.getLogger(__name__)

_NIGHTLY = "flows/nightly.py"


def run_night(workspace: Workspace, config_path: Path) -> int:
    with prefect_api(workspace) as api, api.connected():
        flow = _load(workspace, workspace.root / _NIGHTLY)
        return int(flow(str(workspace.root), workspace.name_of(config_path)))


def serve_nights(workspace: Workspace, config_path: Path, port: int) -> None:
    """Until Ctrl-C or SIGTERM. What would fail tonight fails now, where someone is watching."""
    config = Job.open(workspace, config_path).config
    if config.notify.webhook_env:
        webhook_address(config.notify.webhook_env)
    name = workspace.name_of(config_path)
    with (
        _interrupt_on_sigterm(),
        prefect_api(workspace, lasting=True, port=port) as api,
        api.connected(),
        chdir(workspace.root),
    ):
        from prefect.schedules import Cron

        flow = _load(workspace, Path(_NIGHTLY))
        when = config.schedule
        log.info(f'Serving {name} at "{when.cron}" ({when.timezone}). Stop it with Ctrl-C.')
        if api.log is not None:
            log.info(f"Prefect's UI: {api.url.removesuffix('/api')}")
        flow.serve(
            # Two workspaces on one server must not take each other's runs.
            name=f"{config_path.stem}-{content_hash(str(workspace.root), name, length=6)}",
            schedule=Cron(when.cron, timezone=when.timezone),
            parameters={"workspace": str(workspace.root), "config": name},
            limit=1,
            print_starting_message=False,
        )


def _load(workspace: Workspace, path: Path) -> Any:
    from prefect.flows import load_flow_from_entrypoint

    if not path.is_file():
        raise InputError(
            f"{workspace.root} has no {_NIGHTLY}. Copy it from a new `flipwatch init` folder."
        )
    try:
        return load_flow_from_entrypoint(f"{path}:nightly", use_placeholder_flow=False)
    except Exception as error:  # a user's file may raise anything
        raise InputError(
            f"Cannot load the flow `nightly` from {_NIGHTLY}: {error}. Correct the file."
        ) from None


@contextmanager
def _interrupt_on_sigterm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, before)
