"""Sending firmware to a board, and seeing it through (docs/internals/satellite.md)."""

import asyncio
import hashlib
import logging
import secrets

from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_protocols.wire import update
from roomtone_protocols.wire.framing import Event

log = logging.getLogger(__name__)

ANSWER_WITHIN_S = 10
SEND_WITHIN_S = 300
QUIET_WITHIN_S = 120
BACK_WITHIN_S = 2 * update.TRIAL_S  # a trial that fails, and then the old firmware's boot
LOOK_EVERY_S = 0.25
MAX_REASON_LENGTH = 200

_UNCHANGED = "It keeps its old firmware."


class UpdateFailed(Exception):
    """The message names the board, the cause and the firmware that it is left with."""


class Updates:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self._under_way: set[str] = set()

    def boards(self) -> dict[str, PairedLink]:
        """The connected satellites that take updates, by name."""
        links = self._switchboard.links()
        return {link.name: link for link in links if isinstance(link, PairedLink) and link.firmware}

    async def install(self, name: str, files: dict[str, bytes]) -> None:
        """Return once the board runs these files, and will go on booting them."""
        if not (link := self.boards().get(name)):
            raise UpdateFailed(f"No ESP32 called {name} is connected.")
        if name in self._under_way:
            raise UpdateFailed(f"{name} is being updated already.")
        version, attempt = files[update.VERSION_FILE].decode(), secrets.token_hex(4)
        self._under_way.add(name)
        try:
            await self._send(link, files, attempt)
            await self._restart(link, attempt)
            await self._watch_trial(link, version)
            log.info("Updated %s to firmware %s", name, version)
        except UpdateFailed as failure:
            log.warning("%s", failure)
            raise
        finally:
            self._under_way.remove(name)

    async def _send(self, link: PairedLink, files: dict[str, bytes], attempt: str) -> None:
        """The board asks for each chunk, so speech never queues behind more than one."""
        listed = [
            [path, len(data), hashlib.sha256(data).hexdigest()] for path, data in files.items()
        ]
        try:
            async with asyncio.timeout(SEND_WITHIN_S):
                offer = Event(update.OFFER, {"attempt": attempt, "files": listed})
                answer = await _exchange(link, offer)
                while answer.type == update.ASK:
                    data = Event(update.DATA, {"attempt": attempt}, _chunk(files, answer))
                    answer = await _exchange(link, data)
        except TimeoutError:
            raise UpdateFailed(
                f"{link.name} stopped answering. {_UNCHANGED} Check its power and Wi-Fi."
            ) from None
        if answer.type != update.READY:
            reason = _reason(answer, "text")
            raise UpdateFailed(f"{link.name} gave up, because {reason}. {_UNCHANGED}")

    async def _restart(self, link: PairedLink, attempt: str) -> None:
        try:
            async with asyncio.timeout(QUIET_WITHIN_S):
                await self._switchboard.until_quiet(link)
        except TimeoutError:
            raise UpdateFailed(f"{link.name} is in use. {_UNCHANGED} Try again later.") from None
        if link not in self._switchboard.links():
            raise UpdateFailed(f"{link.name} lost its link. {_UNCHANGED} Try again.")
        link.send(Event(update.RESTART, {"attempt": attempt}))

    async def _watch_trial(self, old: PairedLink, version: str) -> None:
        try:
            async with asyncio.timeout(BACK_WITHIN_S):
                while not (settled := await self._settled(old)):  # noqa: ASYNC110
                    await asyncio.sleep(LOOK_EVERY_S)
        except TimeoutError:
            raise UpdateFailed(
                f"{old.name} has not come back from its restart. Switch it off and on: it then "
                "boots the last firmware that worked."
            ) from None
        running, failure = settled
        if running != version:
            cause = failure or "it lost power, hung or never restarted"
            raise UpdateFailed(
                f"{old.name} is back on its old firmware. The new one failed: {cause}"
            )

    async def _settled(self, old: PairedLink) -> tuple[str | None, str] | None:
        """Once it is back and its trial is over, return its firmware and any failure."""
        link = self.boards().get(old.name)
        if link is None or link is old:
            return None
        try:
            state = await _exchange(link, Event(update.QUERY, {"attempt": secrets.token_hex(4)}))
        except TimeoutError:  # it has restarted again
            return None
        return None if state.data.get("on_trial") else (link.firmware, _reason(state, "failure"))


async def _exchange(link: PairedLink, event: Event) -> Event:
    while not link.update_events.empty():
        link.update_events.get_nowait()
    link.send(event)
    async with asyncio.timeout(ANSWER_WITHIN_S):
        while True:
            answer = await link.update_events.get()
            if answer.data.get("attempt") == event.data["attempt"]:
                return answer


def _chunk(files: dict[str, bytes], ask: Event) -> bytes:
    match ask.data:
        case {"path": str(path), "offset": int(offset)} if path in files:
            return files[path][offset : offset + update.CHUNK_BYTES]
    return b""


def _reason(event: Event, field: str) -> str:
    return "".join(filter(str.isprintable, str(event.data.get(field) or "")[:MAX_REASON_LENGTH]))
