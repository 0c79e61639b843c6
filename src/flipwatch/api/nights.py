"""One night, or every night."""

from flipwatch.config import find_config
from flipwatch.pipeline.serving import run_night, serve_nights
from flipwatch.workspace import StrPath, Workspace

_DEFAULT = "configs/nightly.yaml"


def nightly(config: StrPath | None = None, *, workspace: StrPath = ".") -> int:
    """Run flows/nightly.py once, and return the gate's exit status."""
    place = Workspace.open(workspace)
    return run_night(place, find_config(place, config or _DEFAULT))


def schedule(config: StrPath | None = None, *, port: int = 0, workspace: StrPath = ".") -> None:
    """Serve flows/nightly.py on the configuration's cron, until Ctrl-C or SIGTERM.

    Without PREFECT_API_URL, a Prefect server is started on loopback: on `port`, or a free one.
    """
    place = Workspace.open(workspace)
    serve_nights(place, find_config(place, config or _DEFAULT), port)
