"""Keeping a link to each listed stock satellite, with one log line a change of state."""

import asyncio
import logging
import random
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any, NoReturn

from roomtone_hub.config import SatelliteSettings
from roomtone_hub.satellites.link import Converse, Link
from roomtone_models.errors import ModelError
from roomtone_protocols.connection import LINK_ERRORS, explain

log = logging.getLogger(__name__)

REDIAL_AFTER_S = (0.3, 0.7)
REDIAL_UNUSABLE_AFTER_S = 5  # each handshake is real work for a small chip
# A link that fails sooner is flapping, and is not announced again until one has lasted this long.
STEADY_AFTER_S = 10

# It yields a link that has greeted the satellite, or raises one of `LINK_ERRORS`.
Dial = Callable[[SatelliteSettings], AbstractAsyncContextManager[Link]]


class NeedsSetup(ConnectionError):
    """The satellite is there, but its owner must do something; the message says what."""


async def keep_dialling(
    listed: SatelliteSettings,
    converse: Converse,
    dial: Dial,
    tell: Callable[[str], None] = lambda trouble: None,
) -> NoReturn:
    loop = asyncio.get_running_loop()
    label = f"{listed.room} ({listed.uri})"
    reported = ""

    def report(level: int, state: str) -> None:
        nonlocal reported
        if state != reported:
            log.log(level, "%s %s", label, state)
            tell(f"It {state}" if level > logging.INFO else "")
        reported = state

    flapping = False
    while True:
        announcement = None
        try:
            async with dial(listed) as link:
                delay_s = STEADY_AFTER_S if flapping else 0
                announcement = loop.call_later(delay_s, report, logging.INFO, "is connected")
                connected_at = loop.time()
                try:
                    await converse(link)
                finally:
                    announcement.cancel()
                    flapping = loop.time() - connected_at < STEADY_AFTER_S
        except NeedsSetup as cure:
            report(logging.WARNING, f"cannot be used: {cure}.")
            await asyncio.sleep(REDIAL_UNUSABLE_AFTER_S)
        except (*LINK_ERRORS, ModelError) as error:
            if announcement or not reported.startswith("is away"):
                report(logging.WARNING, f"is away: {explain(error)}")
        await asyncio.sleep(random.uniform(*REDIAL_AFTER_S))


async def until_one_fails(*duties: Coroutine[Any, Any, NoReturn]) -> NoReturn:
    """Run a link's duties, and raise the first failure as it is."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for duty in duties:
                tasks.create_task(duty)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    raise AssertionError("the duties end only by failing")
