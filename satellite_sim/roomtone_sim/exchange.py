"""One exchange: what was said in a room, what came back, and what the hub made of it."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_sim.house import SimulatedHouse
from roomtone_sim.people import Clip
from roomtone_sim.playback import Playback
from roomtone_sim.room import TALKER_DB, Room, Utterance, now

RecentTurns = Callable[[int], Awaitable[list[Trace]]]  # the hub's latest, newest first

TALK_OVER_AFTER_S = 0.7
_MOST_TURNS = 100
_STORED_WITHIN_S = 2


@dataclass(frozen=True)
class Said:
    utterance: Utterance
    reply: Playback | None
    talked_over: Playback | None = None

    @property
    def reply_ms(self) -> int | None:
        """From the true end of speech to the first audible reply; below 0 if it cut in."""
        return round((self.reply.start - self.utterance.end) * 1000) if self.reply else None

    @property
    def silence_ms(self) -> int | None:
        """From the start of speech until the reply that it talked over fell silent."""
        if not self.talked_over:
            return None
        return max(0, round((self.talked_over.end - self.utterance.start) * 1000))


@dataclass
class Exchange:
    said: list[Said] = field(default_factory=list)
    turns: list[Trace] = field(default_factory=list)  # oldest first
    replies: list[Playback] = field(default_factory=list)
    woke: bool = False
    settled: bool = True

    @property
    def intents(self) -> list[str]:
        return [step["intent"] for turn in self.turns for step in turn.steps]


def was_taken_up(turn: Trace) -> bool:
    """Did the hub take this opening of a microphone as a request, understood or not?"""
    if turn.outcome == TurnOutcome.INTERRUPTED:
        return bool(turn.steps or turn.text)
    return turn.outcome != TurnOutcome.IGNORED


class TurnWatch:
    """Gives each of the hub's turns once."""

    def __init__(self, recent: RecentTurns) -> None:
        self._recent = recent
        self._newest: Trace | None = None

    async def fresh(self) -> list[Trace]:
        """Return the turns stored since the last call, oldest first."""
        recent = await self._recent(_MOST_TURNS)
        turns = list(itertools.takewhile(lambda turn: turn != self._newest, recent))
        self._newest = next(iter(recent), None)
        return turns[::-1]


async def converse(
    house: SimulatedHouse,
    room: Room,
    recent: RecentTurns,
    clip: Clip | None,
    *,
    level_db: float = TALKER_DB,
    press_button: bool = False,
    talk_over: Clip | None = None,
    wait_s: float = 0,
) -> Exchange:
    """Say `clip`, wait up to `wait_s` for a reply, perhaps talk over it, and let things settle."""
    watch, exchange, began = TurnWatch(recent), Exchange(), now()
    await watch.fresh()
    if press_button:
        room.device.press_button()
    first = await room.say(clip, level_db=level_db) if clip else None
    reply = await room.reply(began, wait_s or (10 if talk_over else 0))
    second = None
    if talk_over and reply:
        await asyncio.sleep(reply.start + TALK_OVER_AFTER_S - now())
        second = await room.say(talk_over, level_db=level_db)
    if first or second:
        exchange.settled = await house.settle()

    exchange.replies = room.replies(began)
    exchange.woke = bool(room.wakes(began))
    if first:
        exchange.said.append(Said(first, next(iter(exchange.replies), None)))
    if second:
        # The reply may have paused and played on more than once; its last silence counts.
        # On a computer that runs late, even its start can be dated after the talker's end.
        later = exchange.replies[1:]
        parts = [exchange.replies[0], *(each for each in later if each.start < second.end)]
        answer = next((each for each in later if each.start >= second.end), None)
        exchange.said.append(Said(second, answer, parts[-1]))
    exchange.turns = await watch.fresh()
    deadline = now() + _STORED_WITHIN_S
    while exchange.woke and len(exchange.turns) < len(exchange.said) and now() < deadline:
        await asyncio.sleep(0.2)
        exchange.turns += await watch.fresh()
    return exchange
