"""An ICS file, on the web or on disk. It can only be read."""

import asyncio
import hashlib
import re
from datetime import tzinfo
from pathlib import Path

from roomtone_hub.config.fields import is_web_address
from roomtone_hub.connectors.calendars import reading
from roomtone_hub.skills.calendar.events import CalendarError, Event, Listing, Window

_FOLD = re.compile(rb"\n[ \t]")  # some programs fold a line in the middle of a letter


class IcsFile:
    def __init__(self, address: str, zone: tzinfo) -> None:
        self._address, self._zone = address, zone
        self.every_s: float = 900 if is_web_address(address) else 60

    async def read(self, window: Window, known_version: str) -> Listing | None:
        if is_web_address(self._address):
            async with reading.client(follow_redirects=True) as http:
                cure = "Copy the calendar's secret address again."
                body = reading.checked(await http.get(self._address), cure).content
        else:
            body = await asyncio.to_thread(self._from_disk)
        version = await asyncio.to_thread(lambda: hashlib.sha256(body).hexdigest())
        if version == known_version:
            return None
        text = await asyncio.to_thread(_unfolded, body)
        return (await reading.expanded([("", text)], window, self._zone))._replace(version=version)

    async def write(self, old: Event | None, new: Event | None) -> Event | None:
        raise CalendarError("refused")

    def _from_disk(self) -> bytes:
        path = Path(self._address)
        try:
            if path.stat().st_size > reading.MOST_BYTES:
                raise CalendarError("too_large", reading.TOO_LARGE)
            return path.read_bytes()
        except OSError as error:
            cure = 'Give a path, or an address that starts with "https://".'
            raise CalendarError("away", f"Cannot open its file: {error.strerror}. {cure}") from None


def _unfolded(body: bytes) -> str:
    lines = _FOLD.sub(b"", b"\n".join(body.splitlines())).splitlines()
    return b"\n".join(line.rstrip() for line in lines).decode("utf-8-sig", "replace")
