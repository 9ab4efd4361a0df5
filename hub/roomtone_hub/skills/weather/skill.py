"""Questions about the weather. Even when it is off, no indoor sensor answers one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from roomtone_hub.actions.rewording import WithFacts
from roomtone_hub.actions.skill import Outcome, SkillError, arguments_of
from roomtone_hub.config import skills as settings
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.language.free_text import as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Reader
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.skills.shared.online import OnlineSkill
from roomtone_hub.skills.weather.open_meteo import Location, OpenMeteo
from roomtone_hub.skills.weather.report import Report, WeatherQuestion
from roomtone_hub.support.words import folded
from roomtone_hub.understanding.plan import Step

LONGEST_PLACE = 5  # words
MOST_DAYS = 999


class Weather(OnlineSkill):
    id = "weather"
    schema = WeatherQuestion

    def __init__(
        self,
        language: Language,
        house: House,
        config: settings.WeatherSettings | None,
        units: str,
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(language, config is not None)
        self._house, self._config, self._now = house, config, now
        self._source = config and OpenMeteo(
            config, self.service, units == "imperial", language.base
        )
        self._report = Report(language, self.wording, units)
        self._credited_on: date | None = None
        self._words = self.wording.words

    def readers(self) -> Mapping[str, Reader]:
        return {
            "place": self._read_place,
            "town": self._read_town,
            "whole_place": self._read_whole,
            "at_home": self._read_at_home,
        }

    def arguments_from(self, said: Mapping[str, Any]) -> Mapping[str, Any]:
        arguments = {key: said[key] for key in ("place", "day", "part", "about") if key in said}
        if "tonight" in said:
            arguments |= {"day": "today", "part": "night"}
        if "to_come" in said:
            arguments.setdefault("day", "today")
        if days := 2 if "two_days_later" in said else said.get("days_later"):
            arguments |= {"day": "today", "days_later": min(int(days), MOST_DAYS)}
        return arguments

    def foresee(self, step: Step, room: str) -> Outcome:
        if self.is_set_up():
            for key in {"beyond", "unknowable"} & dict(step.slots).keys():
                return Outcome(self.wording.say(key), failed=True)
        return super().foresee(step, room)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = await super().carry_out(step, room)
        if outcome.failed or not is_unsaid(outcome.text):
            return outcome
        assert self._source  # which has the place and the forecast at hand by now
        forecast = await self._source.forecast(await self._place(arguments_of(step).get("place")))
        return WithFacts(outcome.text, facts={"weather": forecast.current})

    async def run(self, arguments: WeatherQuestion, asker: Asker) -> str:
        assert self._source
        place = await self._place(arguments.place)
        forecast = await self._source.forecast(place)
        text = " ".join(self._report.sentences(arguments, forecast, forecast.local(self._now())))
        if arguments.place:
            text = self.wording.say("elsewhere", place=place.spoken, text=text)
        if self._credited_on != (today := self._now().date()):
            self._credited_on, text = today, f"{text} {self.wording.say('credit')}"
        return text

    async def home(self) -> tuple[float, float]:
        """The house's latitude and longitude. Raises `SkillError`."""
        place = await self._place(None)
        return place.latitude, place.longitude

    async def find(self, name: str) -> Location | None:
        assert self._source
        return await self._source.find(name)

    async def _place(self, name: str | None) -> Location:
        home = self._config
        assert home
        if not name and home.latitude is not None and home.longitude is not None:
            return Location(latitude=home.latitude, longitude=home.longitude)
        if place := await self.find(name or home.place or ""):
            return place
        key = "unknown_place" if name else "unknown_home"
        raise SkillError(self.wording.say(key, place=name or home.place))

    def _read_place(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for count, word in enumerate(reading.words[at : at + LONGEST_PLACE], start=1):
            if count > 1 and word in self._words["within_a_place"]:
                continue
            if word in self.language.never_names or word in self._words["never_places"]:
                return
            if not word.isalpha() or self.language.numbers.is_number(word):
                return
            words = reading.words[at : at + count]
            if not self._is_at_home(words):
                yield Found(at + count, as_written(words), count * UNKNOWN_COST)

    def _read_town(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """With a forecast to hand, "the temperature in Oslo" is likelier a town than a new room."""
        for found in self._read_place(reading, at) if self.is_set_up() else ():
            yield found._replace(cost=found.cost - 1)

    def _read_whole(self, reading: MatchAttempt, at: int) -> list[Found]:
        """A guess may skip words, and would send "Lake" for "Lake District"."""
        return list(self._read_place(reading, at))[-1:]

    def _read_at_home(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in self.language.read_unknown_name(reading, at):
            if self._is_at_home(reading.words[at : found.end]):
                yield Found(found.end, True)

    def _is_at_home(self, words: Sequence[str]) -> bool:
        rooms = [folded(room) for room in self._house.rooms]
        places = (rooms, self.language.never_misheard, self._words["home"])
        return any(" ".join(words) in some for some in places)
