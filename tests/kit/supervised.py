"""A hub that can be changed while it runs, as `roomtone serve` has it, with toy engines."""

import asyncio
import time
from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

import httpx

from roomtone_hub.app.supervisor import Supervisor
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from tests.kit import tones
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, write_config


@asynccontextmanager
async def supervised(folder, text=EMPTY_HOUSE + LIGHTS):
    """Yield the supervisor. Its `api` is a client that is signed in below /api.

    `answers` has all that the client was told. With no text, there is no house.toml.
    """
    tones.forget_words()
    file = folder / "house.toml" if text is None else write_config(folder, text)
    clock = asyncio.get_running_loop().time
    began = time.time() - clock()

    def now():
        """It keeps step with the loop's clock, across which a rebuilt hub carries its timers."""
        return datetime.fromtimestamp(began + clock(), ZoneInfo("Europe/London"))

    async with Supervisor.running(file, tones.engines(), now) as supervisor:
        data_dir = supervisor.settings.config.data_dir
        supervisor.answers = []

        async def note(response):
            await response.aread()
            supervisor.answers.append(response)

        async with httpx.AsyncClient(
            base_url=f"{(data_dir / ADDRESS_FILE).read_text()}/api",
            headers={"Authorization": f"Bearer {(data_dir / TOKEN_FILE).read_text()}"},
            timeout=None,
            limits=httpx.Limits(max_keepalive_connections=0),  # virtual time outruns keep-alive
            verify=False,  # it is plain HTTP, and loading certificates is slow
            trust_env=False,
            event_hooks={"response": [note]},
        ) as supervisor.api:
            yield supervisor


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.05)
