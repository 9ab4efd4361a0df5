"""Music as an alarm. Nothing counts but sound that a speaker has really taken."""

import asyncio
from collections.abc import Callable

from roomtone_hub.music.sessions import FedSession

STARTS_WITHIN_S = 8
LONGEST_SILENCE_S = 10  # more than lies between two tracks
LEAST_GAIN = 0.25  # half volume, even in a muted room or in quiet hours
PLAYS_FOR_S = 3600  # nobody may be at home
LOOK_EVERY_S = 0.2


async def sounds_until_stopped(
    session: FedSession, room: str, for_s: float, is_hushed: Callable[[], bool]
) -> bool:
    """True once somebody has stopped, moved or replaced it, or it has sounded for so long."""
    stream, clock = session.stream, asyncio.get_running_loop().time
    began, has_lasted = clock(), False
    session.is_an_alarm, stream.least_gain = True, LEAST_GAIN
    session.sleep_in(PLAYS_FOR_S)
    try:
        while room in session.rooms and not session.paused and not is_hushed():
            if clock() - max(began, stream.sounded_at) > LONGEST_SILENCE_S:
                return False
            if has_lasted := clock() - began >= for_s:
                return True
            await asyncio.sleep(LOOK_EVERY_S)
        return not stream.has_failed
    finally:
        stream.least_gain = 0
        if not has_lasted and room in session.rooms:
            session.sleep_in(None)
            stream.pause()
