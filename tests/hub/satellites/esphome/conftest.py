import pytest

from tests.kit.esphome_home import Home
from tests.kit.fake_esphome import Device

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
