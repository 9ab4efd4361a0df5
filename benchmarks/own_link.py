"""Reply times over Roomtone's own link, to set beside those over the stock one.

The real satellite runs in real time, with its wake word, echo canceller and TLS. As on the stock
link, the clip reaches the microphone at its own level with no room around it, over noise at
-60 dBFS, half a second after the wake word. The time runs from the true end of speech to the first
5 ms of the reply above -40 dBFS; a chime does not stop the clock.
"""

import asyncio
from collections.abc import Sequence

import numpy as np

from benchmarks.staging import addressed
from protocols.wire.invitation import Invitation
from satellite_sim.air import Acoustics
from satellite_sim.exchange import Said
from satellite_sim.house import simulated_house
from satellite_sim.people import Clip, Person
from satellite_sim.sound import rms_db

NO_ROOM = Acoustics(response=np.ones(1, np.float32), floor_db=-60)
WAKE_TO_CLIP_S = 0.5


async def reply_times_ms(invitation: Invitation, clips: Sequence[Clip]) -> list[int | None]:
    """Say each clip to the inviting hub, which is best run in another process.

    None means no reply, and a time below 0 that the hub cut the speaker off.
    """
    wake_word = await asyncio.to_thread(Person().saying, "hey jarvis")
    times = []
    async with simulated_house() as house:
        room = await house.add_room("benchmark", invitation, NO_ROOM)
        for clip in clips:
            await house.settle()
            line = addressed(wake_word, clip, WAKE_TO_CLIP_S)
            said = await room.say(line, level_db=rms_db(line.wave[line.speech]))
            await house.settle()
            times.append(Said(said, next(iter(room.replies(said.start)), None)).reply_ms)
    return times
