import pytest

from tests.kit.text_home import Home


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path).running()
