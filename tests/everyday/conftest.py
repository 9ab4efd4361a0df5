import pytest

from tests.everyday.kit import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()
