"""Write a run's report."""

from pathlib import Path

from flipwatch.report import writing
from flipwatch.store.runs import Store
from flipwatch.workspace import StrPath, Workspace


def write_report(
    run: str = "latest",
    *,
    out: StrPath,
    redact: bool = False,
    markdown: bool = False,
    workspace: StrPath = ".",
) -> Path:
    """Write one self-contained HTML file, and return its path.

    `redact` leaves out all prompt and reply text. The ending .md, or `markdown` for a name with no
    ending, gives a summary for a pull request instead. `out` is relative to the current folder.
    """
    place = Workspace.open(workspace)
    found = Store(place).resolve(run)
    return writing.write_report(
        place, found, Path(out).expanduser(), redact=redact, markdown=markdown
    )
