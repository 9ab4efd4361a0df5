import functools

import pytest

from roomtone_models.audio import RATE, from_float, to_float
from tests.kit.toy_hub import ToyHub


@pytest.fixture
def hub(tmp_path):
    return ToyHub(tmp_path / "hub")


@pytest.fixture(scope="session")
def spoken():
    """Gives text as 16 kHz speech, at about the level of a clear voice across a room."""
    from roomtone_models.piper import Piper

    voice = Piper(threads=1, steady=True)

    @functools.cache
    def say(text):
        wave = to_float(voice.synthesize(text).at_rate(RATE).samples)
        return from_float(wave * 0.05 / wave.std())

    return say
