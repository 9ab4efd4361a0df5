"""Word a step's real outcome with the package's Jinja templates, where its skill has no words."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import hassil
from hassil.sample import sample_sentence

from roomtone_hub.actions.rewording import WithFacts
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.app.intents.house import domain_of, state_name
from roomtone_hub.app.intents.mapping import Command
from roomtone_hub.app.intents.sentences import Sentences
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.language.hassil_format import FreeText
from roomtone_hub.language.wording import ENGLISH, UNSAID_MARK, Unsaid, is_unsaid
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.skills.shared.units import UNITS
from roomtone_hub.skills.weather.open_meteo import Current
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.plan import Step, is_query

if TYPE_CHECKING:
    from jinja2 import Template

log = logging.getLogger(__name__)

SECONDS_SAID_BELOW_S = 600
GENERAL_ERROR = "handle_error"
# A skill's replies that are no failure to it, though nothing was done, and the error for each.
_NOT_DONE = {
    "timer": {
        "none": "timer_not_found",
        "no_such": "timer_not_found",
        "which": "multiple_timers_matched",
        "which_of": "multiple_timers_matched",
        "too_little_left": GENERAL_ERROR,
        "too_long": GENERAL_ERROR,
    },
    "list": dict.fromkeys(["not_on", "empty", "no_such", "removed_some"], GENERAL_ERROR),
    "music": dict.fromkeys(["not_playing", "not_playing_there"], GENERAL_ERROR),
}
_COUNTS_TIMERS = ("HassTimerStatus", "HassCancelAllTimers")  # so that none at all is an answer
# By the highest of the WMO's weather codes that it stands for.
_CONDITIONS = {
    1: "sunny",
    2: "partlycloudy",
    3: "cloudy",
    48: "fog",
    63: "rainy",
    65: "pouring",
    67: "snowy-rainy",
    77: "snowy",
    81: "rainy",
    82: "pouring",
    86: "snowy",
    99: "lightning-rainy",
}
_JINJA = re.compile(r"\{[{%#].*?[}%#]\}", re.DOTALL)


class Term(str):
    """One of Home Assistant's English terms, such as "on", which templates compare and look up.

    Printed, it is the language's own word, or else it marks the reply as unsaid.
    """

    english: str

    def __new__(cls, english: str, word: str | None = None) -> Self:
        term = super().__new__(cls, word or UNSAID_MARK)
        term.english = english
        return term

    def __eq__(self, other: object) -> bool:
        return self.english == getattr(other, "english", other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.english)


@dataclass(frozen=True, eq=False)
class PackageReply:
    """A step carries it in its REWORD slot."""

    sentences: Sentences
    command: Command
    error: str | None = None  # if the step is only there to say so

    def __call__(self, step: Step, outcome: Outcome) -> Outcome:
        if not self.error and not is_unsaid(outcome.text):
            return outcome
        block = self.command.said.block
        if error := self.error or self._error(step, outcome):
            text = self._rendered(self._names(), "errors", error)
            return Outcome(text or self._general_error(), failed=True, undo=outcome.undo)
        devices = self.command.home.house.find(step.ids) if is_query(step.intent) else []
        states = map(self.command.home.house.state, devices)
        is_known = all(state.reachable and state.certain for state in states)
        facts = outcome.facts if isinstance(outcome, WithFacts) else {}
        if block.intent in _COUNTS_TIMERS and "timers" not in facts:
            return outcome
        variables = self._variables(step, facts, devices) if is_known else None
        if not variables:
            return outcome
        text = self._rendered(variables, "intents", block.intent, block.response)
        return outcome if text is None else replace(outcome, text=text)

    def _error(self, step: Step, outcome: Outcome) -> str | None:
        key = outcome.text.key if isinstance(outcome.text, Unsaid) else ""
        if key == "none" and self.command.said.block.intent in _COUNTS_TIMERS:
            return None
        if error := _NOT_DONE.get(step.intent.partition(".")[0], {}).get(key):
            return error
        return GENERAL_ERROR if outcome.failed or outcome.asks_for else None

    def _general_error(self) -> str:
        return self.sentences.language.wording.say("failed")

    def _rendered(self, variables: Mapping[str, Any], *path: str) -> str | None:
        """None, if the language has no such reply, or it would hold English."""
        if (source := translated(self.sentences.responses, path)) is None:
            return None
        try:
            text = " ".join(_template(source).render(variables).split())
        except Exception as error:  # a template can raise anything
            log.info("The reply %s cannot be filled in: %r", ".".join(path), error)
            return None
        return None if is_unsaid(text) else text

    def _names(self) -> dict[str, object]:
        said = self.command.said
        terms = {
            key: Term(str(said.values.get(key))) for key in ("domain", "device_class", "state")
        }
        return {
            "area": self.command.here,
            **said.written,
            **terms,
            "entity": said.written.get("name"),
        }

    def _variables(
        self, step: Step, facts: Mapping[str, Any], devices: list[Device]
    ) -> dict[str, Any] | None:
        said, now = self.command.said, self.command.home.now()
        slots: dict[str, Any] = {key: Term(str(value)) for key, value in said.block.fixed.items()}
        slots |= {"area": self.command.here} if said.block.is_here else {}
        slots |= said.written
        timers = [_timer(one, left, self.command.here) for one, left in facts.get("timers", ())]
        slots |= {"time": now.time(), "date": now.date(), "timers": timers, "canceled": len(timers)}
        slots["media"] = {"title": said.written.get("search_query")}
        states = [self._state(one) for one in devices or self.command.home.house.find(step.ids)]
        if weather := facts.get("weather"):
            states = [_weather(weather, self.command.home.units)]
        elif said.block.intent == "HassClimateGetTemperature":
            if (degrees := self._measured(devices)) is None:
                return None
            if not states:
                states = [_state("climate", str(degrees), {})]
            states[0].attributes["current_temperature"] = degrees
        wanted = said.values.get("state")
        matched = [one for one in states if wanted is None or _is_in(one.state, wanted)]
        if isinstance(wanted, FreeText) and not matched and "home" in [s.state for s in states]:
            return None  # the place that was said may be the language's way to say "at home"
        return {
            "slots": slots,
            "state": next(iter([*matched, *states]), None),
            "query": {"matched": matched, "unmatched": [s for s in states if s not in matched]},
            "state_attr": lambda _, name: states[0].attributes.get(name),
        }

    def _measured(self, thermostats: list[Device]) -> float | None:
        """By the thermostat, or else by a satellite's sensor."""
        command, home = self.command, self.command.home
        if thermostats and (own := home.house.state(thermostats[0]).measured) is not None:
            return _plain(own)
        named = [one.room for one in thermostats if "name" in command.values]
        room, *others = named or command.rooms() or (command.here,)
        reading = home.readings.by_room("temperature").get(room)
        if others or not reading or reading.stale:
            return None
        unit = UNITS[home.units]["temperature"]
        return _plain(round(reading.value * unit.scale + unit.offset, unit.decimals))

    def _state(self, device: Device) -> SimpleNamespace:
        state = self.command.home.house.state(device)
        name: str = state_name(device, state)
        is_a_term = device.kind not in (Kind.SENSOR, Kind.PERSON) or name in ("home", "not_home")
        if is_a_term or not (name[-1].isdigit() or device.kind is Kind.PERSON):
            name = Term(name, _state_words(self.sentences).get(name))
        attributes = {
            "device_class": Term(device.device_class),
            "unit_of_measurement": device.unit,
            "current_temperature": _plain(state.measured),
            "temperature": _plain(state.degrees),
        }
        return _state(domain_of(device), name, attributes, device.name, device.unit)


def _state(
    domain: str, state: str, attributes: Mapping[str, Any], name: str = "", unit: str = ""
) -> SimpleNamespace:
    return SimpleNamespace(
        entity_id=object(),
        name=name,
        domain=Term(domain, name),
        state=state,
        state_with_unit=f"{state} {unit}" if unit else state,
        attributes=dict(attributes),
    )


def _weather(now: Current, units: str) -> SimpleNamespace:
    code = min((one for one in _CONDITIONS if one >= now.weather_code), default=None)
    attributes = {
        "temperature": round(now.temperature_2m),
        "temperature_unit": "°F" if units == "imperial" else "°C",
        "humidity": _plain(now.relative_humidity_2m),
        "wind_speed": _plain(now.wind_speed_10m),
        "wind_speed_unit": "mph" if units == "imperial" else "km/h",
    }
    known = {name: value for name, value in attributes.items() if value is not None}
    return _state("weather", Term(_CONDITIONS[code] if code else "exceptional"), known)


def _timer(timer: Timer, left_s: float, here: str) -> dict[str, object]:
    """Above ten minutes, the seconds that are left go unsaid."""
    left = max(1, round(left_s))
    rounded = left if left < SECONDS_SAID_BELOW_S else 60 * round(left / 60)
    return {
        "name": timer.name or "",
        "area": "" if timer.room == here else timer.room,
        "is_active": timer.counting_since is not None,
        "total_seconds_left": left,
        **{f"start_{unit}": count for unit, count in _in_units(timer.set_seconds)},
        **{f"rounded_{unit}_left": count for unit, count in _in_units(rounded)},
    }


def _in_units(seconds: int) -> list[tuple[str, int]]:
    return [("hours", seconds // 3600), ("minutes", seconds // 60 % 60), ("seconds", seconds % 60)]


def _is_in(state: str, wanted: str) -> bool:
    """A person's place is free text."""
    names = (getattr(state, "english", state), state)
    return any(name_key(str(one)) == name_key(wanted) for one in names)


def _plain(degrees: float | None) -> float | None:
    return int(degrees) if degrees is not None and degrees == int(degrees) else degrees


@cache
def _state_words(sentences: Sentences) -> dict[str, str]:
    """The package has no table of them, so each is the first way to ask about that state."""
    scope, words = sentences.scope, dict[str, str]()
    rules = {name: hassil.parse_sentence(text) for name, text in scope.expansion_rules.items()}
    usual = ("on_off_states", "cover_states", "lock_states")
    for name in sorted(scope.lists, key=lambda name: name not in usual):
        for value in scope.lists[name].values if "state" in name else ():
            if not isinstance(value, str) and value.out not in words:
                ways = sample_sentence(
                    hassil.parse_sentence(value.said), expansion_rules=rules, skip_optionals=True
                )
                words[str(value.out)] = next(iter(ways), "").strip()
    return words


def _looked_up(responses: Mapping[str, Any], path: tuple[str, ...]) -> str | None:
    found: Any = responses
    for key in path:
        found = found and found.get(key)
    return found if isinstance(found, str) else None


def translated(responses: Mapping[str, Any], path: tuple[str, ...]) -> str | None:
    """A reply's template, unless it is missing, or was left in English."""
    if (source := _looked_up(responses, path)) is None:
        return None
    words = _long_words(source) - {"todo"}
    is_a_copy = words and words <= _long_words(_looked_up(_english(), path) or "")
    return None if is_a_copy or "the" in words else source


def _long_words(source: str) -> set[str]:
    """A short one proves nothing: "is" is Dutch too."""
    return set(re.findall(r"[^\W\d_]{3,}|[^\W\x00-\x7f]", _JINJA.sub(" ", source).lower()))


@cache
def _english() -> Mapping[str, Any]:
    from home_assistant_intents import get_intents

    return dict((get_intents(ENGLISH) or {})["responses"])


@lru_cache(maxsize=256)
def _template(source: str) -> "Template":
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"]).from_string(source)
