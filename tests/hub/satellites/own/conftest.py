import pytest

from tests.kit.pairing import Doorstep


@pytest.fixture
def gate(tmp_path):
    return Doorstep(tmp_path)
