import pytest

from tests.kit import tones
from tests.kit.mqtt_home import Estate


@pytest.fixture
def estate(tmp_path):
    tones.forget_words()
    return Estate(tmp_path)


@pytest.fixture
def logged(caplog):
    caplog.set_level("INFO")
    return lambda words: [line for line in caplog.messages if words in line]
