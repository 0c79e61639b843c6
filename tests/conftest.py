import pytest

from flipwatch.pipeline.server import prefect_api
from flipwatch.workspace import Workspace
from tests.support.chat_server import ChatServer


@pytest.fixture(scope="session")
def prefect_url(tmp_path_factory):
    """One real temporary Prefect server, since each takes seconds to start."""
    root = tmp_path_factory.mktemp("prefect")
    with prefect_api(Workspace(root)) as api, api.connected():
        yield api.url


@pytest.fixture
def chat_server(prefect_url):
    """Starts scripted OpenAI-style servers for runs, and stops them after the test."""
    started = []

    def start(script, **options):
        started.append(ChatServer(script, **options))
        return started[-1]

    yield start
    for server in started:
        server.close()
