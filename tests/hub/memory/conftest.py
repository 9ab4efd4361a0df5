import pytest

from tests.kit.memory_home import home_in


@pytest.fixture
def home(tmp_path):
    return home_in(tmp_path)
