import pytest

from tests.esphome.device import Device
from tests.esphome.home import Home
from tests.turn.conftest import warnings  # noqa: F401

KINDS = {
    "Voice PE": {},
    "speaker": {"plays_urls": False},
    "streaming player": {"always_streams": True},
    "streaming speaker": {"always_streams": True, "plays_urls": False},
}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture(params=KINDS)
def device(request):
    return Device(**KINDS[request.param])
