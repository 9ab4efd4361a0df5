import asyncio
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import pytest

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from tests.kit import tones
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config

FRIDAY_NOON = datetime(2027, 3, 26, 12, tzinfo=ZoneInfo("Europe/London"))  # two days before BST


@asynccontextmanager
async def house(folder, config=EMPTY_HOUSE + LIGHTS):
    """Yield a client that is signed in below /api. Its hub is `api.hub`."""
    tones.forget_words()
    clock = asyncio.get_running_loop().time
    began, config = clock(), load_config(write_config(folder, config))

    def now():
        return FRIDAY_NOON + timedelta(seconds=clock() - began)

    async with (
        running_hub(config, tones.engines(), now) as hub,
        httpx.AsyncClient(
            base_url=f"{(config.data_dir / ADDRESS_FILE).read_text()}/api",
            headers={"Authorization": f"Bearer {(config.data_dir / TOKEN_FILE).read_text()}"},
            timeout=None,
            limits=httpx.Limits(max_keepalive_connections=0),  # virtual time outruns keep-alive
            verify=False,  # it is plain HTTP, and loading certificates is slow
            trust_env=False,
        ) as api,
    ):
        api.hub = hub
        yield api


async def shown(api, section):
    return (await api.get("/house")).json()[section]


async def room(api, name):
    return next(one for one in await shown(api, "rooms") if one["name"] == name)


async def reply(api, text, room="kitchen"):
    return (await api.hub.responder.ask(text, room)).reply


@pytest.fixture
def api(tmp_path):
    return house(tmp_path)
