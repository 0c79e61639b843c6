import pytest

from tests.support.variants import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
