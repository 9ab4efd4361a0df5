"""Readings in the units that the house is set to. They are kept in metric ones."""

from dataclasses import dataclass

from roomtone_hub.language.language import Language


@dataclass(frozen=True)
class Unit:
    name: str  # its key among the language's replies
    scale: float = 1
    offset: float = 0
    decimals: int = 0

    def to_metric(self, value: float) -> float:
        return (value - self.offset) / self.scale

    def say(self, language: Language, metric: float, more_decimals: int = 0) -> str:
        rounded = round(metric * self.scale + self.offset, self.decimals + more_decimals)
        return language.wording.phrase(self.name, n=rounded + 0.0)  # the sum makes -0 into 0


UNITS = {
    "metric": {
        "temperature": Unit("in_degrees", decimals=1),
        "humidity": Unit("in_percent"),
        "pressure": Unit("in_hectopascals"),
    },
    "imperial": {
        "temperature": Unit("in_degrees", 9 / 5, 32),
        "humidity": Unit("in_percent"),
        "pressure": Unit("in_inches", 1 / 33.8639, decimals=2),
    },
}
