"""Puts a report together, and writes it whole or not at all."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from flipwatch.analysis.database import Database, read
from flipwatch.errors import InputError
from flipwatch.files.atomic import replacing
from flipwatch.report.content import Report
from flipwatch.report.markdown import as_markdown
from flipwatch.report.packing import Packed, pack
from flipwatch.report.page import write_page
from flipwatch.report.standing import read_standing
from flipwatch.review import review_summary
from flipwatch.store.runs import Run
from flipwatch.workspace import Workspace

_PAGE_ENDINGS = (".html", ".htm")
_MARKDOWN_ENDINGS = (".md", ".markdown")


def write_report(
    workspace: Workspace, run: Run, out: Path, *, redact: bool = False, markdown: bool = False
) -> Path:
    """The page, or with `markdown` or the ending .md the summary, which is always redacted."""
    markdown = _check_target(out, markdown)
    try:
        # Opened first, so that a place which cannot be written to is found before the work.
        with replacing(out) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            if markdown:
                file.write(as_markdown(read([run], _reader(workspace, run, redact=True))))
            else:
                _write_html(workspace, run, file, redact=redact)
    except OSError as error:
        raise InputError(
            f"The report cannot be written to {out}: {error.strerror or error}. "
            "Choose another place with --out, or make room."
        ) from None
    return out


def _reader(workspace: Workspace, run: Run, *, redact: bool) -> Callable[[Database], Report]:
    standing = read_standing(workspace, run, redact=redact)
    return partial(
        Report.read, standing=standing, review=review_summary(workspace, run), redact=redact
    )


def _write_html(workspace: Workspace, run: Run, file: IO[str], *, redact: bool) -> None:
    read_report = _reader(workspace, run, redact=redact)
    with tempfile.TemporaryFile("w+", encoding="ascii") as blocks:

        def work(database: Database) -> tuple[Report, Packed]:
            blocks.seek(0)  # the work starts again if the run's files change under it
            blocks.truncate()
            return read_report(database), pack(database, workspace.images, blocks, redact=redact)

        write_page(*read([run], work), blocks, file)


def _check_target(out: Path, markdown: bool) -> bool:
    """Whether it is to be Markdown. A mistyped name must not replace a file of another kind."""
    ending = out.suffix.lower()
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file. Name one, such as report.html.")
    if ending in _MARKDOWN_ENDINGS or (markdown and ending in ("", ".txt")):
        return True
    if ending in _PAGE_ENDINGS and not markdown:
        return False
    raise InputError(
        f"{out} does not end in .md, so it cannot take the Markdown summary. Rename it."
        if markdown
        else f"{out} must end in .html for the page, or in .md for the Markdown summary."
    )
