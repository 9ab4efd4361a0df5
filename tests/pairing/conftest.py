import pytest

from tests.pairing.doorstep import Doorstep


@pytest.fixture
def gate(tmp_path):
    return Doorstep(tmp_path)
