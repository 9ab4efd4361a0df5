"""How loud each room is: its volume, its mute, quiet hours and "do not disturb".

Our own satellites apply a volume themselves. A stock one has no such setting, so the hub turns
down what it sends. Mute and quiet hours are the hub's for both, which lets a ring ignore them.
"""

from collections.abc import Callable
from datetime import datetime

from roomtone_hub.config import QuietHours
from roomtone_hub.home.speakers import Volume
from roomtone_hub.satellites.own.pairing import Pairing
from roomtone_hub.store.database import Database


class Loudness:
    def __init__(
        self,
        database: Database,
        pairing: Pairing,
        quiet_hours: QuietHours | None,
        now: Callable[[], datetime],
    ) -> None:
        self._database, self._pairing = database, pairing
        self._quiet_hours, self._now = quiet_hours, now
        self._volumes: dict[str, Volume] = {}
        self.undisturbed: frozenset[str] = frozenset()  # rooms

    async def load(self) -> None:
        rows = await self._database.execute("SELECT room, percent, muted FROM volumes")
        self._volumes = {room: Volume(percent, bool(muted)) for room, percent, muted in rows}
        rows = await self._database.execute("SELECT room FROM undisturbed_rooms")
        self.undisturbed = frozenset(room for (room,) in rows)

    def volume(self, room: str) -> Volume:
        """A paired satellite's own level comes first, as the command line can set that too."""
        kept = self._kept(room)
        if own := [device.volume for device in self._pairing.in_room(room)]:
            return Volume(max(own), kept.muted)
        return kept._replace(is_relative=True)

    async def set_volume(self, room: str, percent: int | None, muted: bool) -> None:
        volume = Volume(percent or self._kept(room).percent, muted)
        await self._database.execute(
            "REPLACE INTO volumes VALUES (?, ?, ?)", (room, volume.percent, muted)
        )
        self._volumes[room] = volume
        for device in self._pairing.in_room(room) if percent else ():
            await self._pairing.set_volume(device.name, volume.percent)

    async def set_do_not_disturb(self, room: str, on: bool) -> None:
        if on:
            await self._database.execute("REPLACE INTO undisturbed_rooms VALUES (?)", (room,))
        else:
            await self._database.execute("DELETE FROM undisturbed_rooms WHERE room = ?", (room,))
        self.undisturbed = self.undisturbed | {room} if on else self.undisturbed - {room}

    def is_quiet(self, room: str) -> bool:
        hours = self._quiet_hours
        if not hours or (hours.rooms and room not in hours.rooms):
            return False
        return self._now().time() in hours.between

    def gain(self, room: str, has_own_volume: bool) -> float:
        """What to multiply speech by. Squared, as on our satellites: loudness is not linear."""
        kept = self._kept(room)
        level = 0 if kept.muted else 1 if has_own_volume else kept.percent / 100
        if self._quiet_hours and self.is_quiet(room):
            level *= self._quiet_hours.volume / 100
        return level**2

    def _kept(self, room: str) -> Volume:
        return self._volumes.get(room, Volume(100))
