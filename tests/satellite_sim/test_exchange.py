from types import SimpleNamespace
from unittest.mock import AsyncMock

from roomtone_sim.exchange import converse
from roomtone_sim.playback import Playback
from roomtone_sim.room import Utterance, now


async def test_a_reply_that_sounded_late_is_still_the_one_that_was_talked_over():
    began = now()
    reply, answer = Playback(True, began + 5, began + 6), Playback(True, began + 8, began + 9)
    room = SimpleNamespace(
        say=AsyncMock(side_effect=[Utterance(began, began + 1), Utterance(began + 3, began + 4)]),
        reply=AsyncMock(return_value=reply),
        replies=lambda since: [one for one in (reply, answer) if one.start >= since],
        wakes=lambda since: [],
    )
    exchange = await converse(AsyncMock(), room, AsyncMock(return_value=[]), "hi", talk_over="stop")
    assert (exchange.said[1].talked_over, exchange.said[1].reply) == (reply, answer)
