"""A forecast in words, for now or for up to two weeks ahead."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.weather.open_meteo import Forecast, Spell

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
PARTS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 23), "night": (18, 30)}  # hours
SNOW_CODES = frozenset([71, 73, 75, 77, 85, 86])
FIRST_WET_CODE = 51
WORTH_SAYING_PERCENT = 20
LIKELY_PERCENT = 50

Day = Literal[
    "now", "today", "tomorrow", "weekend", "next weekend", "week", "next week",
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
]  # fmt: skip
About = Literal["all", "rain", "snow", "temperature", "wind", "humidity", "uv", "sunrise", "sunset"]


class WeatherQuestion(BaseModel):
    place: Annotated[str | None, Field(max_length=100, description="Only if not at home")] = None
    day: Day = "now"
    days_later: Annotated[int, Field(ge=0, le=999, description="As in: in 3 days")] = 0
    part: Literal["morning", "afternoon", "evening", "night"] | None = None
    about: About = "all"


class Report:
    def __init__(self, language: Language, wording: Wording, units: str) -> None:
        self._language, self.wording, self._units = language, wording, units
        self._times = time_wording(language)

    def sentences(self, asked: WeatherQuestion, forecast: Forecast, now: datetime) -> Iterator[str]:
        days = _days(asked, now)
        if asked.day == "now" and not asked.part and not asked.days_later:
            if current := self._current(asked.about, forecast):
                yield current
            if current and asked.about in ("wind", "humidity"):
                return
        if asked.about in ("sunrise", "sunset"):
            yield self._sun(asked.about, days[0], forecast, now)
            return
        if len(days) > 2:
            yield self._outlook(asked, {day: forecast.over_day(day) for day in days})
            return
        for day in days:
            part = None if asked.about == "uv" else asked.part
            spell = _spell(forecast, day, part, now)
            yield self._about(asked.about, spell, self._when(day, part, now))

    def _current(self, about: About, forecast: Forecast) -> str | None:
        say, now = self.wording.say, forecast.current
        degrees, sky = round(now.temperature_2m), self._sky(now.weather_code)
        if about in ("all", "temperature"):
            return say(f"now_{about}", degrees=degrees, sky=sky)
        if about == "wind" and now.wind_speed_10m is not None:
            return say("now_wind", speed=self._speed(now.wind_speed_10m))
        if about == "humidity" and now.relative_humidity_2m is not None:
            return say("now_humidity", percent=round(now.relative_humidity_2m))
        if about in ("rain", "snow"):
            return say("now_wet" if now.weather_code >= FIRST_WET_CODE else "now_dry", sky=sky)
        return None

    def _about(self, about: About, spell: Spell, when: str) -> str:
        say = self.wording.say
        if not spell.codes or not spell.temperatures:
            raise SkillError(say("too_far"))
        low, high = round(min(spell.temperatures)), round(max(spell.temperatures))
        degrees = self.wording.phrase("range" if low < high else "steady", low=low, high=high)
        snows = not SNOW_CODES.isdisjoint(spell.codes)
        chance = round(max(spell.chances, default=0))
        falling = self.wording.phrase("snow" if snows else "rain")
        if about == "all":
            key = "all_wet" if chance >= WORTH_SAYING_PERCENT else "all"
            sky = self._sky(max(spell.codes))  # the worst, as the service does for a day
            return say(key, when=when, sky=sky, degrees=degrees, chance=chance, falling=falling)
        if about == "temperature":
            return say("temperature", when=when, degrees=degrees)
        if about == "snow":
            return say("will_snow" if snows else "no_snow", when=when)
        if about == "rain" and spell.chances:
            return say("chance" if chance else "dry", when=when, chance=chance, falling=falling)
        if about == "wind" and spell.winds:
            return say("wind", when=when, speed=self._speed(max(spell.winds)))
        if values := {"humidity": spell.humidities, "uv": spell.uv}.get(about):
            return say(about, when=when, value=round(max(values)))
        raise SkillError(say("no_figure"))

    def _outlook(self, asked: WeatherQuestion, spells: dict[date, Spell]) -> str:
        when = self.wording.phrase(asked.day)
        whole = Spell(
            *([v for one in kind for v in one] for kind in zip(*spells.values(), strict=True))
        )
        if asked.about not in ("all", "rain"):
            return self._about(asked.about, whole, when)
        wet = [
            self._times.weekday(day)
            for day, spell in spells.items()
            if max(spell.chances, default=0) >= LIKELY_PERCENT
        ]
        rain = self.wording.say("wet_days", days=self._language.listed(wet)) if wet else ""
        temperature = self._about("temperature", whole, when)
        dry = self.wording.say("no_wet_days") if whole.chances else ""
        return f"{temperature} {rain or dry}".rstrip()

    def _sun(self, event: str, day: date, forecast: Forecast, now: datetime) -> str:
        times = dict(zip(forecast.daily.time, getattr(forecast.daily, event), strict=False))
        if not (moment := times.get(day)):
            raise SkillError(self.wording.say("no_figure"))
        if moment.time() == time():  # the service's mark of a polar day or night
            raise SkillError(self.wording.say("polar", when=self._when(day, None, now)))
        clock = self._times.time(moment)
        return self.wording.say(event, when=self._when(day, None, now), time=clock)

    def _when(self, day: date, part: str | None, now: datetime) -> str:
        phrase, ahead = self.wording.phrase, (day - now.date()).days
        said = self.wording.translated(part or "")
        if ahead <= 0:
            return phrase("tonight" if part == "night" else "this" if part else "today", part=said)
        key = "tomorrow" if ahead == 1 else "weekday" if ahead < len(WEEKDAYS) else "date"
        name, rest = self._times.weekday(day), f" {said}" if part else ""
        return phrase(key, weekday=name, part=rest, month=self._times.month(day.month), day=day.day)

    def _sky(self, code: float) -> str:
        skies: dict[str, list[int]] = self.wording.data["skies"]
        return next(
            (sky for sky, codes in skies.items() if code in codes),
            self.wording.phrase("unknown_sky"),
        )

    def _speed(self, speed: float) -> str:
        return self.wording.phrase(self._units, speed=round(speed))


def _days(asked: WeatherQuestion, now: datetime) -> list[date]:
    weekday = now.weekday()
    if asked.day in WEEKDAYS:
        offsets = [(WEEKDAYS.index(asked.day) - weekday) % 7]
    else:
        weekend = [ahead for ahead in (5 - weekday, 6 - weekday) if ahead >= 0]
        offsets = {
            "tomorrow": [1],
            "weekend": weekend,
            "next weekend": [12 - weekday, 13 - weekday],
            "week": [*range(7)],
            "next week": [*range(7 - weekday, 14 - weekday)],
        }.get(asked.day, [0])
    days = [now.date() + timedelta(days=ahead + asked.days_later) for ahead in offsets]
    if asked.part and days == [now.date()] and now.hour >= PARTS[asked.part][1]:
        return [days[0] + timedelta(days=7 if asked.day in WEEKDAYS else 1)]  # today's is over
    return days


def _spell(forecast: Forecast, day: date, part: str | None, now: datetime) -> Spell:
    """Rain that fell this morning is no reason to take an umbrella, so past hours do not count."""
    midnight, this_hour = (
        datetime.combine(day, time()),
        now.replace(minute=0, second=0, microsecond=0),
    )
    start, end = (midnight + timedelta(hours=hour) for hour in PARTS.get(part or "", (0, 24)))
    to_come = forecast.over_hours(max(start, this_hour), end)
    if part:
        return to_come
    whole = forecast.over_day(day)
    if day == now.date() and to_come.codes and to_come.chances:
        return whole._replace(codes=to_come.codes, chances=to_come.chances)
    return whole
