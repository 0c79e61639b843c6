import pytest

from tests.support.registry import bare


@pytest.fixture
def space(tmp_path):
    return bare(tmp_path / "workspace")
