import pytest

from tests.skills.home import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()
