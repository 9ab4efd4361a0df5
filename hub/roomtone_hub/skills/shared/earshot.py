"""What is said when a timer, an alarm or a reminder cannot sound in its own room."""

from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.schedule.agenda import Agenda


class Earshot:
    def __init__(self, language: Language, speakers: Speakers) -> None:
        self._speakers = speakers
        self._wording = language.wording_of(__file__)

    def with_warning(self, confirmation: str, room: str, agenda: Agenda) -> str:
        """With no room it was set from a chat, and any speaker or a courier will do."""
        rings_in = self._speakers.room_to_ring(room)
        if rings_in == room or (not room and (rings_in or agenda.courier)):
            return confirmation
        warning = self._wording.say("elsewhere" if rings_in else "nowhere", room=room)
        return confirmation if warning in confirmation else f"{confirmation} {warning}"

    def from_afar(self, text: str, room: str) -> str:
        return self._wording.say("from_afar", room=room, text=text) if room else text
