import contextlib

import pytest

from hub.config import Config, VirtualLight
from satellite_sim.home import home_around, private_hub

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
