import pytest

from tests.support.stored import empty_workspace


@pytest.fixture
def workspace(tmp_path):
    return empty_workspace(tmp_path / "it's [a] space")
