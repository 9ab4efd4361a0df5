"""Announcements that come as MQTT messages. They are spoken, and never taken as commands."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Callable

from roomtone_hub.channels.mqtt.client import Client, MqttMessage
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key
from roomtone_protocols import mqtt_topics as topics

log = logging.getLogger(__name__)

MAX_CHARACTERS = 500
MAX_WAITING = 5  # in one room
GIVE_UP_AFTER_S = 300
WARN_EVERY_S = 60  # for each cause


class Unspeakable(Exception):
    """The message is the cause, and has none of the words."""


class MqttAnnouncer:
    def __init__(
        self,
        client: Client,
        speakers: Speakers,
        rooms: Callable[[], set[str]],
        hide_pin: Callable[[str], str],
    ) -> None:
        self._speakers, self._rooms, self._hide_pin = speakers, rooms, hide_pin
        self._announcements = Tasks()
        self._waiting: Counter[str] = Counter()
        self._warned_at: dict[str, float] = {}
        client.subscribe(topics.SAY_EVERYWHERE, self._on_message)
        client.subscribe(topics.SAY_IN_ANY_ROOM, self._on_message)

    async def aclose(self) -> None:
        await self._announcements.aclose()

    def _on_message(self, message: MqttMessage) -> None:
        # The broker hands a retained one out again at every connection. An empty one clears it.
        if message.retained or not message.payload:
            return
        try:
            text, rooms = _text(message.payload), self._addressed(message.topic)
        except Unspeakable as cause:
            self._warn(str(cause))
            return
        for room in rooms:
            if self._waiting[room] < MAX_WAITING:
                self._waiting[room] += 1
                self._announcements.start(self._announce(room, text))
            else:
                self._warn(f"{MAX_WAITING} are waiting in the {room} already")

    def _addressed(self, topic: str) -> set[str]:
        rooms = self._rooms()
        if topic == topics.SAY_EVERYWHERE:
            return rooms
        if named := {room for room in rooms if name_key(room) == name_key(topics.name_in(topic))}:
            return named
        listed = ", ".join(sorted(rooms)) or "none"
        raise Unspeakable(
            f"its topic names no room with a satellite connected (those are: {listed})"
        )

    async def _announce(self, room: str, text: str) -> None:
        try:
            if why := self._speakers.silence(room):
                self._warn(f"the {room} is silent ({why.replace('_', ' ')})")
                return
            if await asyncio.to_thread(self._hide_pin, text) != text:
                self._warn("it has the door PIN")
                return
            async with asyncio.timeout(GIVE_UP_AFTER_S):
                await self._speakers.announce(room, text)
        except TimeoutError:
            self._warn(f"the {room} was busy for {GIVE_UP_AFTER_S} s")
        finally:
            self._waiting[room] -= 1

    def _warn(self, cause: str) -> None:
        now = asyncio.get_running_loop().time()
        if now - self._warned_at.get(cause, -math.inf) >= WARN_EVERY_S:
            self._warned_at[cause] = now
            log.warning("A `say` message was not spoken: %s.", cause)


def _text(payload: bytes) -> str:
    try:
        text = payload.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise Unspeakable("it is not UTF-8 text") from None
    if len(text) > MAX_CHARACTERS:
        raise Unspeakable(f"it is over {MAX_CHARACTERS} characters")
    if text.startswith("{"):
        raise Unspeakable("it is JSON; send only the words")
    if not (text := "".join(filter(str.isprintable, " ".join(text.split())))):
        raise Unspeakable("it has no words")
    return text
