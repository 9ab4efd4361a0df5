import contextlib
from functools import cache

import pytest

from roomtone_hub.config import Config, VirtualLight
from roomtone_hub.speech import configured_engines, local_engines
from roomtone_sim.home import home_around, private_hub

LIGHTS = [VirtualLight(name=f"{room.title()} Ceiling", room=room) for room in ("kitchen", "office")]


@pytest.fixture
def config():
    return Config(timezone="UTC", virtual_light=LIGHTS)


@pytest.fixture
def home(config):
    """A hub with the real models, in a house that has no rooms yet."""

    @contextlib.asynccontextmanager
    async def running():
        async with private_hub(config) as hub, home_around(hub) as home:
            yield home

    return running()


@pytest.fixture(autouse=True)
def few_common_replies(monkeypatch):
    """Each new hub would spend many seconds making speech that no test asks for."""
    monkeypatch.setattr("roomtone_hub.turn.responder.MOST_COMMON_REPLIES", 1)


@pytest.fixture(autouse=True, scope="module")
def _shared_models():
    """Loaded once for all of a module's hubs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_engines, "Piper", cache(local_engines.Piper))
        patch.setattr(local_engines, "Whisper", cache(local_engines.Whisper))
        embedder = cache(configured_engines.embedder_if_possible)
        patch.setattr(configured_engines, "embedder_if_possible", embedder)
        yield
