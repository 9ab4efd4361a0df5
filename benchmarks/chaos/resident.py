"""Someone who keeps talking to one room's satellite, whatever happens to it."""

import asyncio
import math
import random
import re
import time
from collections import Counter
from typing import Any, NoReturn

from benchmarks.chaos.house import FOLDER_ROOM, SPOTIFY_ROOM, House
from benchmarks.chaos.ledger import Ledger, Request
from benchmarks.chaos.mail import SUBJECT
from roomtone_sim.room import until

MEAN_REST_S = 1.0
TALKS_OVER_AFTER_S = 1.5  # which ends a ring
ANSWER_WITHIN_S = 10
MISSES_MUSIC_AFTER_S = 4
QUEUE_SHARE = 0.3  # of the requests in the room that plays the folder
QUEUE_COMMANDS = ("next song", "skip ahead 10 seconds", "what's in the queue", "play some music")
STATE_QUESTIONS = {"light": "are the lights on", "fan": "is the fan on"}


class Resident:
    def __init__(self, room: str, house: House, ledger: Ledger, seed: int) -> None:
        self.room, self._house, self._ledger = room, house, ledger
        self.turns = 0
        self.checked: Counter[str] = Counter()  # by kind of request
        self.wrong: Counter[str] = Counter()
        self._last_words = ""
        self.unanswered: list[tuple[float, float, str]] = []  # from when, until when, and what
        self.talkative = True
        self._satellite, self._chance = house.satellites[room], random.Random(f"{seed} {room}")
        self._satellite.on_news = self._notice
        self._check_from = self._wrote_at = 0.0
        self._answered_at = self._music_at = self._full_music_at = -math.inf

    def check(self) -> None:
        """Find out whether the room works, from now on."""
        self._check_from = time.monotonic()

    def troubles(self) -> list[str]:
        """Return what has not been seen to work since `check`."""
        troubles = [f"the {self.room}"] if self._wrote_at < self._check_from else []
        is_full = self._sees("full_music") or self._full_music_at > self._check_from
        if self.room in (FOLDER_ROOM, SPOTIFY_ROOM) and not is_full:
            troubles.append(f"the music in the {self.room}")
        if self._sees("in_a_call"):
            troubles.append(f"the call in the {self.room}")
        return troubles

    async def live(self) -> NoReturn:
        while True:
            rest_s = self._chance.expovariate(1 / MEAN_REST_S)
            await until(lambda: self._wrote_at < self._check_from, rest_s)
            await until(lambda: not self._sees("busy"), TALKS_OVER_AFTER_S)
            if not self._sees("connected"):
                await asyncio.sleep(0.1)
            elif self._wrote_at < self._check_from:
                asked_at, request = time.monotonic(), self._ledger.next_request("add")
                await self._say(request.text)
                if self._ledger.is_confirmed(request):
                    self._wrote_at = asked_at
            elif self._misses_music():
                await self._ask_for_music()
            elif self.talkative and self._works_the_queue():
                await self._say(self._chance.choice(QUEUE_COMMANDS))
            elif self.talkative:
                await self._ask(self._ledger.next_request())
            elif self._sees("busy"):
                self._satellite.tell("stop")

    async def _ask(self, request: Request) -> None:
        hub_starts, kind = self._house.hub.starts, request.kind
        reply = await self._say(request.text)
        if kind == "calendar" and re.search(r"Tomorrow|nothing", reply):
            self._judge(kind, "Piano lesson" in reply)
        elif kind == "inbox" and re.search(r"From |There's no", reply):
            self._judge(kind, SUBJECT in reply)
        elif kind == "email" and "Shall I email" in reply:
            if "I've sent it" in await self._say("yes"):
                self._ledger.note_sent(request)
        elif kind in STATE_QUESTIONS and (done := re.search(rf"Turned (on|off) .* {kind}", reply)):
            # Only this room works its own light and fan, so a confirmed change must hold.
            state = re.search(
                rf"{kind}s? (?:is|are) (on|off)", await self._say(STATE_QUESTIONS[kind])
            )
            if state and self._house.hub.starts == hub_starts:  # a virtual one ends with its hub
                self._judge(kind, done[1] == state[1] == request.text.split()[1])

    def _judge(self, kind: str, is_right: bool) -> None:
        self.checked[kind] += 1
        self.wrong[kind] += not is_right

    def _works_the_queue(self) -> bool:
        return self.room == FOLDER_ROOM and self._chance.random() < QUEUE_SHARE

    def _misses_music(self) -> bool:
        is_silent = not self._sees("music") and self.room in (FOLDER_ROOM, SPOTIFY_ROOM)
        return is_silent and time.monotonic() - self._music_at > MISSES_MUSIC_AFTER_S

    async def _ask_for_music(self) -> None:
        if self.room == SPOTIFY_ROOM:
            await self._house.play_from_spotify_app()
        else:
            await self._say("play some music")
        self._music_at = time.monotonic()

    async def _say(self, text: str) -> str:
        """Return what the room said meanwhile."""
        asked_at, self._last_words = time.monotonic(), ""
        self.turns += 1
        self._satellite.tell(text)

        def is_answered() -> bool:
            return self._answered_at > asked_at

        await until(lambda: is_answered() or not self._sees("connected"), ANSWER_WITHIN_S)
        if not is_answered():
            self.unanswered.append((asked_at, time.monotonic(), text))
        await until(lambda: not self._sees("busy"), TALKS_OVER_AFTER_S)
        return self._last_words

    def _sees(self, what: str) -> bool:
        return bool(self._satellite.state.get(what))

    def _notice(self, news: dict[str, Any]) -> None:
        now = time.monotonic()
        if "words" in news:
            self._answered_at = now
            self._last_words += news["words"]
            self._ledger.heard(news["words"])
            with (self._house.logs / "heard.log").open("a") as log:
                print(time.strftime("%X"), f"{self.room}: {news['words']}", file=log)
        if news.get("music"):
            self._music_at = now
        if news.get("full_music"):
            self._full_music_at = now
