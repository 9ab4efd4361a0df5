"""How each of Home Assistant's domains is read and driven. The tables are in domains.toml."""

import tomllib
from pathlib import Path

from pydantic import BaseModel

from roomtone_hub.home.devices import Kind


class Service(BaseModel, extra="forbid"):
    """What carries out one of our commands."""

    name: str  # which may have the {value} in it
    feature: int = 0  # the bit of `supported_features` that it needs
    field: str = ""  # for the argument
    scale: float = 1  # our value over Home Assistant's
    data: dict[str, bool] = {}
    options: str = ""  # the attribute that lists them
    options_by_feature: dict[str, int] = {}
    range: tuple[str, ...] = ()  # the attributes with the least, the most and the step


class Domain(BaseModel, extra="forbid"):
    kind: Kind
    off: tuple[str, ...] = ("off",)  # the entity's states
    on: tuple[str, ...] = ()  # if they are not just all the others
    moving: tuple[str, ...] = ()
    word_is: str = ""  # which of our states the entity's own is
    words: dict[str, str] = {}  # ours for it, where they differ
    states: dict[str, str] = {}  # the attribute for each other state of ours
    services: dict[str, Service] = {}  # by our command
    is_slow: bool = False  # even its on and off can take longer than a reply may wait

    @property
    def attributes(self) -> set[str]:
        of_services = (name for one in self.services.values() for name in (one.options, *one.range))
        return {*self.states.values(), *of_services}


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
DOMAINS = {name: Domain(**_TABLES[table.get("like", name)]) for name, table in _TABLES.items()}
