"""Places and forecasts from Open-Meteo (open-meteo.com, CC BY 4.0)."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, NaiveDatetime

from roomtone_hub.config import skills as settings
from roomtone_hub.skills.shared.fetching import Service
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.words import split_words

FORECAST_FRESH_S = 600
PLACE_FRESH_S = 30 * 86_400
FORECAST_DAYS = 14
MOST_REGION_WORDS = 2
COUNTRY_CODES = {"uk": "gb", "britain": "gb", "usa": "us", "america": "us"}

Figure = Annotated[float, Field(ge=-1000, le=1000)]  # no weather goes further, in any unit
Series = list[Figure | None]


class Location(BaseModel):
    name: str = ""
    latitude: FiniteFloat
    longitude: FiniteFloat
    country: str = ""
    country_code: str = ""
    admin1: str = ""
    admin2: str = ""

    @property
    def spoken(self) -> str:
        """Many towns share a name, so the answer says which one it is for."""
        region = self.admin1 if self.country_code == "US" else self.country
        return ", ".join(plain(one, 60) for one in dict.fromkeys([self.name, region]) if one)

    def is_in(self, region: list[str]) -> bool:
        region = [COUNTRY_CODES.get(word, word) for word in region]
        names = (self.country, self.country_code, self.admin1, self.admin2)
        return set(region) <= set(split_words(" ".join(names)))


class _Places(BaseModel):
    results: list[Location] = []


class Current(BaseModel):
    temperature_2m: Figure
    weather_code: int
    wind_speed_10m: Figure | None = None
    relative_humidity_2m: Figure | None = None


class Daily(BaseModel):
    time: list[date]
    weather_code: Series
    temperature_2m_min: Series
    temperature_2m_max: Series
    precipitation_probability_max: Series = []
    wind_speed_10m_max: Series = []
    uv_index_max: Series = []
    sunrise: list[NaiveDatetime | None] = []
    sunset: list[NaiveDatetime | None] = []


class Hourly(BaseModel):
    time: list[NaiveDatetime] = []
    weather_code: Series = []
    temperature_2m: Series = []
    precipitation_probability: Series = []
    wind_speed_10m: Series = []
    relative_humidity_2m: Series = []


class Spell(NamedTuple):
    """The weather over some hours or days. Any list is empty if the service had no figure."""

    codes: list[float]
    temperatures: list[float]
    chances: list[float]
    winds: list[float]
    humidities: list[float]
    uv: list[float]


class Forecast(BaseModel):
    """Its times are those of the place."""

    utc_offset_seconds: int = Field(0, gt=-86_400, lt=86_400)
    current: Current
    daily: Daily
    hourly: Hourly = Hourly()

    def local(self, now: datetime) -> datetime:
        shift = timedelta(seconds=self.utc_offset_seconds) - (now.utcoffset() or timedelta())
        return now.replace(tzinfo=None) + shift

    def over_hours(self, start: datetime, end: datetime) -> Spell:
        hourly = self.hourly
        rows = [row for row, time in enumerate(hourly.time) if start <= time < end]
        return Spell(
            _at(rows, hourly.weather_code),
            _at(rows, hourly.temperature_2m),
            _at(rows, hourly.precipitation_probability),
            _at(rows, hourly.wind_speed_10m),
            _at(rows, hourly.relative_humidity_2m),
            [],
        )

    def over_day(self, day: date) -> Spell:
        daily, midnight = self.daily, datetime.combine(day, datetime.min.time())
        rows = [row for row, one in enumerate(daily.time) if one == day]
        return Spell(
            _at(rows, daily.weather_code),
            _at(rows, daily.temperature_2m_min) + _at(rows, daily.temperature_2m_max),
            _at(rows, daily.precipitation_probability_max),
            _at(rows, daily.wind_speed_10m_max),
            self.over_hours(midnight, midnight + timedelta(days=1)).humidities,
            _at(rows, daily.uv_index_max),
        )


def _at(rows: Iterable[int], series: Series) -> list[float]:
    return [value for row in rows if row < len(series) and (value := series[row]) is not None]


class OpenMeteo:
    def __init__(
        self, config: settings.WeatherSettings, service: Service, imperial: bool, language: str
    ) -> None:
        self._config, self._service, self._imperial = config, service, imperial
        self._language = language  # of the places' names, both those found and those given

    async def find(self, name: str) -> Location | None:
        """The service searches for a name alone, so in "Portland Maine" the region picks one."""
        written = name.replace(",", " ").split()
        for count in range(len(written), max(len(written) - MOST_REGION_WORDS - 1, 0), -1):
            query = {"name": " ".join(written[:count]), "count": "20", "language": self._language}
            url, read = self._config.geocoding_url, _Places.model_validate_json
            region = split_words(" ".join(written[count:]))
            for place in (await self._service.get(url, query, read, PLACE_FRESH_S)).results:
                if place.is_in(region):
                    return place
        return None

    async def forecast(self, place: Location) -> Forecast:
        query = {
            "latitude": f"{place.latitude:.2f}",  # a kilometre: enough for the sky, not the house
            "longitude": f"{place.longitude:.2f}",
            "timezone": "auto",
            "forecast_days": str(FORECAST_DAYS),
            "temperature_unit": "fahrenheit" if self._imperial else "celsius",
            "wind_speed_unit": "mph" if self._imperial else "kmh",
        }
        for key, model in (("current", Current), ("daily", Daily), ("hourly", Hourly)):
            query[key] = ",".join(name for name in model.model_fields if name != "time")
        url, read = self._config.forecast_url, Forecast.model_validate_json
        return await self._service.get(url, query, read, FORECAST_FRESH_S)
