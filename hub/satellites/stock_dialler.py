"""Keeping a link to each listed stock satellite, with one log line a change of state."""

import asyncio
import logging
import random
from collections.abc import Callable
from contextlib import closing
from typing import NoReturn

from hub.config import StockSatellite
from hub.satellites.stock import StockLink
from hub.satellites.switchboard import Switchboard
from models.errors import ModelError
from models.wake_word import WakeWord
from protocols.connection import LINK_ERRORS, Connection, explain

log = logging.getLogger(__name__)

REDIAL_AFTER_S = (0.3, 0.7)
# A link that fails sooner is flapping, and is not announced again until one has lasted this long.
STEADY_AFTER_S = 10


async def keep_dialling(
    listed: StockSatellite, switchboard: Switchboard, new_detector: Callable[[], WakeWord]
) -> NoReturn:
    loop = asyncio.get_running_loop()
    label = f"{listed.room} ({listed.uri})"
    reported = ""

    def report(level: int, state: str) -> None:
        nonlocal reported
        if state != reported:
            log.log(level, "%s %s", label, state)
        reported = state

    flapping = False
    while True:
        announcement = None
        try:
            with closing(await Connection.dial(listed.uri.host, listed.uri.port)) as connection:
                link = StockLink(str(listed.uri), listed.room, connection, new_detector)
                await link.greet()
                delay_s = STEADY_AFTER_S if flapping else 0
                announcement = loop.call_later(delay_s, report, logging.INFO, "is connected")
                connected_at = loop.time()
                try:
                    await switchboard.serve(link)
                finally:
                    announcement.cancel()
                    flapping = loop.time() - connected_at < STEADY_AFTER_S
        except (*LINK_ERRORS, ModelError) as error:
            if announcement or not reported.startswith("is away"):
                report(logging.WARNING, f"is away: {explain(error)}")
        await asyncio.sleep(random.uniform(*REDIAL_AFTER_S))
