"""The `flipwatch` command."""

import gc
import io
import logging
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from flipwatch import __version__
from flipwatch.cli import commands
from flipwatch.cli.output import warn
from flipwatch.errors import FlipwatchError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they would print local variables, and so keys
    rich_markup_mode=None,
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(import_module(f"{commands.__name__}.{_module.name}").app)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"flipwatch {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option("-C", "--workspace", metavar="DIR", help="The workspace.")
    ] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Does a model's policy decision survive a rewrite of the prompt?

    Exit status: 0 fine; 1 a gate or comparison failed; 2 bad input or usage; 3 incomplete, or too
    little evidence to decide.
    """
    context.obj = workspace


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage(), label="Warning" if record.levelno >= logging.WARNING else "")


def main() -> None:
    gc.set_threshold(50_000)  # importing Prefect makes many objects and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Rows hold any script, whatever the locale: piped output is UTF-8.
        piped = not sys.stdout.isatty()
        sys.stdout.reconfigure(encoding="utf-8" if piped else None, errors="backslashreplace")
    log = logging.getLogger("flipwatch")
    log.handlers, log.propagate = [_Warnings()], False
    log.setLevel(logging.INFO)
    try:
        app(prog_name="flipwatch")
    except FlipwatchError as error:
        warn(str(error), label="Error")
        sys.exit(error.exit_status)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        warn(f"{place}{error.strerror or error}. Check the path, its rights and the disk.", "Error")
        sys.exit(2)
