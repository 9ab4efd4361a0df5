"""Scenes: named like any device, and only ever started."""

from collections.abc import Iterator, Mapping

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.understanding.plan import Step, is_query


class Scenes(Devices):
    id = "scene"
    runs_alongside = False  # the steps after it may be for its devices
    kinds = (Kind.SCENE,)

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language, house)
        self._occasions: tuple[object, Names[Device]] = None, Names(language, ())

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), "occasion": self._read_occasion}

    def _read_occasion(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """ "Movie Night" is also the "movie" of "movie time" and "time for a movie"."""
        if self._occasions[0] is not (devices := self._house.devices):
            ending = self.wording.pattern("occasion")
            scenes = (one for one in devices if one.kind in self.kinds)
            named = ((name.lower(), one) for one in scenes for name in (one.name, *one.aliases))
            stems = [(ending.sub("", name), one) for name, one in named]
            self._occasions = devices, Names(self.language, stems)
        return (one for one in self._occasions[1].read(reading, at) if not one.cost)

    def foresee(self, step: Step, room: str) -> Outcome:
        if is_query(step.intent):
            return Outcome(self.wording.say("no_state"))
        return super().foresee(step, room)
