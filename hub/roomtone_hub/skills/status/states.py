"""How a sensor or a door stands: in words, and as the answer to a yes-or-no question."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from roomtone_hub.home.appliances import says_running
from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language, Wording

MOST_NAMES_SAID = 4
MOST_SENTENCES = 5
LOW_BATTERY_PERCENT = 20
RUNNING_FROM_W = 5  # a machine on standby draws less
WATTS = {"mW": 0.001, "W": 1, "kW": 1000}
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400}
_WORDED_AS = {Kind.DOOR: "contact", Kind.CONTACT: "contact", Kind.LOCK: "lock"}


def is_known(state: State) -> bool:
    return state.reachable and state.certain and not state.moving


def fits(device: Device, its_class: str, state: State, asked: str) -> bool | None:
    """`asked` is "on" or "off", and then any classes that the word was for. None is not known."""
    wanted, *classes = asked.split()
    if not is_known(state) or (classes and its_class not in classes):
        return None
    is_on, value = state.on, state.read("value")
    if device.kind is Kind.SENSOR:
        if not (classes and its_class == "battery" and isinstance(value, int | float)):
            return None
        is_on = value <= LOW_BATTERY_PERCENT
    return is_on == (wanted == "on")


def is_running(device: Device, state: State) -> bool | None:
    value = state.read("value")
    if not is_known(state):
        return None
    if device.kind is Kind.BINARY_SENSOR:
        return state.on
    if isinstance(value, int | float):
        return value * WATTS[device.unit] >= RUNNING_FROM_W if device.unit in WATTS else None
    return says_running(value)


class StateWords:
    def __init__(
        self, language: Language, wording: Wording, house: House, now: Callable[[], datetime]
    ) -> None:
        self._language, self._wording, self._house, self._now = language, wording, house, now

    def sentences(self, devices: Sequence[Device]) -> str:
        """Those that stand alike share a sentence."""
        by_state: dict[str, dict[tuple[str, str], None]] = {}
        for device in devices:
            by_state.setdefault(self._described(device), {})[self._name(device), device.room] = None
        sentences = [
            self._wording.say("is", devices=self._listed(list(some)), state=state, count=len(some))
            for state, some in by_state.items()
        ]
        if more := sum(map(len, list(by_state.values())[MOST_SENTENCES:])):
            sentences[MOST_SENTENCES:] = [self._wording.say("more", count=more)]
        return " ".join(sentences)

    def _name(self, device: Device) -> str:
        """What is open is the "Back Door", and not the "Back Door Sensor"."""
        words = device.name.split()
        while (
            device.kind is Kind.CONTACT
            and words[1:]
            and words[-1].lower() in self._wording.data["nouns"]
        ):
            words.pop()
        return " ".join(words)

    def _listed(self, named: Sequence[tuple[str, str]]) -> str:
        names = [name for name, _ in named]
        phrases = [
            self._wording.phrase(
                "placed" if names.count(name) > 1 and room else "device", name=name, room=room
            )
            for name, room in named[:MOST_NAMES_SAID]
        ]
        if more := len(named) - len(phrases):
            phrases.append(self._wording.phrase("others", count=more))
        return self._language.listed(phrases)

    def _described(self, device: Device) -> str:
        state, phrase = self._house.state(device), self._wording.phrase
        value = state.read("value")
        if not state.reachable:
            return phrase("out_of_reach")
        if not state.certain or (device.kind is Kind.SENSOR and value is None):
            return phrase("uncertain")
        if state.moving:
            return phrase("moving")
        if device.kind is Kind.SENSOR:
            return self._text(value) if isinstance(value, str) else self._amount(value, device.unit)
        own = device.device_class if device.kind is Kind.BINARY_SENSOR else ""
        sort = next((name for kind, name in _WORDED_AS.items() if device.kind is kind), own)
        sort = sort if f"{sort}_on" in self._wording.data["replies"] else "any"
        return phrase(f"{sort}_{'on' if state.on else 'off'}")

    def _amount(self, value: float, unit: str) -> str:
        if unit in SECONDS and (seconds := round(value * SECONDS[unit])) > 0:
            return self._roughly(seconds)
        n = float(round(value, 1 if abs(value) >= 10 else 2))
        key = self._wording.data["units"].get(unit, "amount")
        return self._wording.phrase(key, n=n, unit=unit, count=value).strip()

    def _text(self, value: str) -> str:
        with suppress(ValueError, TypeError):  # it is no time, or has no zone
            ahead = round((datetime.fromisoformat(value) - self._now()).total_seconds())
            time = self._roughly(max(abs(ahead), 1))
            return self._wording.phrase("ahead" if ahead > 0 else "ago", time=time)
        return self._wording.translated(value)

    def _roughly(self, seconds: int) -> str:
        step = 3600 if seconds >= SECONDS["d"] else 60 if seconds >= 60 else 1
        return self._language.duration(step * round(seconds / step))
