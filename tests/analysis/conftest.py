import pytest
from typer.testing import CliRunner

from flipwatch.cli.main import app
from tests.support.stored import empty_workspace


@pytest.fixture
def workspace(tmp_path):
    return empty_workspace(tmp_path / "workspace")


@pytest.fixture
def command(workspace):
    """Runs a command in this process. An InputError is raised, not printed."""
    return lambda *arguments: CliRunner().invoke(
        app, ["-C", str(workspace.root), *map(str, arguments)], catch_exceptions=False
    )
