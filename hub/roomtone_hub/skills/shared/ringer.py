"""Making an appointment that is due heard, in its own room or in another."""

from roomtone_hub.home.speakers import Speakers
from roomtone_hub.schedule.agenda import Agenda
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.skills.shared.earshot import Earshot


class Ringer:
    def __init__(self, agenda: Agenda, speakers: Speakers, earshot: Earshot) -> None:
        self._agenda, self._speakers, self._earshot = agenda, speakers, earshot

    async def ring(
        self, appointment: Appointment, room: str, text: str, alarm: str | None = None
    ) -> None:
        agenda = self._agenda

        def moved(to: str) -> str:
            agenda.note_ring(to, appointment)  # so that it can be snoozed there
            return self._earshot.from_afar(text, room)

        agenda.note_ring(room, appointment)
        await self._speakers.ring(room, text, alarm, moved)

    async def announce(self, room: str, text: str) -> bool:
        """In another room, if that one has no speaker."""
        if (where := self._speakers.room_to_ring(room) or room) != room:
            text = self._earshot.from_afar(text, room)
        return await self._speakers.announce(where, text)

    def listening_room(self, appointment: Appointment, attempt: int) -> str:
        """Its own, unless only others are occupied. After a vain attempt, it is the next."""
        speakers, own = self._speakers, appointment.room
        occupied = [room for room in speakers.occupied_rooms() if speakers.volume(room)]
        rooms = list(dict.fromkeys([own, *occupied] if own in occupied else [*occupied, own]))
        return rooms[attempt % len(rooms)]
