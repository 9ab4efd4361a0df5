"""The settings of the skills that use the internet, and of plug-ins."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from roomtone_hub.config.fields import Folder, Name, Section, WebAddress


class WeatherSettings(Section):
    place: Name | None = None
    latitude: Annotated[float, Field(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Field(ge=-180, le=180)] | None = None
    forecast_url: WebAddress = "https://api.open-meteo.com/v1/forecast"
    geocoding_url: WebAddress = "https://geocoding-api.open-meteo.com/v1/search"

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        given = [self.latitude is not None, self.longitude is not None]
        if not all(given) and (any(given) or not self.place):
            raise ValueError('needs a place, such as "Leeds, GB", or both latitude and longitude')
        return self


class NewsSettings(Section):
    feeds: Annotated[dict[Name, WebAddress], Field(min_length=1, max_length=20)]
    headlines: Annotated[int, Field(strict=True, ge=1, le=20)] = 5


class StocksSettings(Section):
    symbols: Annotated[dict[Name, Name], Field(max_length=20)] = {}  # by spoken name
    url: WebAddress = "https://query1.finance.yahoo.com"


class SearchSettings(Section):
    url: WebAddress


class PluginSettings(Section):
    folder: Folder | None = None  # without one, "plugins" in the data folder
    off: list[Name] = []  # names of files or of entry points
    connectors: bool = True  # whether they may reach their devices
    settings: Annotated[dict[str, dict[str, Any]], Field(repr=False)] = {}  # by id

    def folder_in(self, data_dir: Path) -> Path:
        return self.folder or data_dir / "plugins"
