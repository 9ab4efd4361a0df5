"""Devices in words: what was done to them, what they can do, and how they stand."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import (
    ROOM_JOINER,
    DeviceKind,
    command_for,
    commands_of,
    kind_of,
    options_of,
)
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.skills.devices.commands import named_in
from roomtone_hub.skills.devices.readers import spoken
from roomtone_hub.skills.shared.yes_or_no import asks_for_a_list, state_asked, verdict, with_verdict
from roomtone_hub.understanding.plan import Step

MOST_NAMES_SAID = 4
MOST_CHOICES_SAID = 6
_IN_THE_SUMMARY = (
    None,
    "temperature",
    "on",
    "degrees",
    "percent",
    "activity",
    "place",
    "title",
    "value",
)


def can_be(kind: DeviceKind, asked: str) -> bool:
    """Whether "is it open?", or "is it docked?", is a question for this kind."""
    left = (value for one in kind.commands.values() for value in one.leaves.values())
    if asked in ("on", "off"):
        return asked in kind.on_off or _on_means(kind) is not None
    return asked in (*kind.on_off, *kind.states, *kind.start.values(), *left)


class DeviceReplies:
    def __init__(
        self, house: House, language: Language, wording: Wording, name_of: Callable[[Device], str]
    ) -> None:
        self._house, self._language, self._wording = house, language, wording
        self._name_of = name_of

    def say(self, key: str, devices: Sequence[Device], /, **values: object) -> str:
        phrase = self._wording.phrase
        names = {
            phrase("person" if self._stands_alone(one) else "device", name=self._name_of(one)): None
            for one in devices
        }
        named = self._language.listed(list(names))
        is_people = devices[0].kind is Kind.PERSON
        if len(names) < len(devices) or (len(names) > MOST_NAMES_SAID and not is_people):
            named = phrase("some", count=len(devices))
        endings = tuple(self._wording.data["plural_endings"])
        is_plural = len(devices) > 1 or (devices[0].name.endswith(endings) and not is_people)
        return self._wording.say(key, devices=named, count=1 + is_plural, **values)

    def _stands_alone(self, device: Device) -> bool:
        articles = self._wording.data.get("words", {}).get("articles") or ()
        return device.kind is Kind.PERSON or device.name.lower().partition(" ")[0] in articles

    def key(self, *keys: str) -> str:
        """The first that the file has. A plug-in's commands and states have no words there."""
        return next((one for one in keys if one in self._wording.data["replies"]), keys[-1])

    def confirmation(self, orders: Mapping[Device, tuple[str, Any]]) -> str:
        alike: dict[tuple[str, str, str], list[Device]] = {}
        for device, (name, value) in orders.items():
            usual = "did_any" if value is None else "did_setting"
            key = self.key(f"did_{name}_{device.kind}", f"did_{name}", usual)
            if (
                kind_of(device).commands[name].takes == "degrees"
                and not self._house.state(device).on
            ):
                key = "did_set_while_off"
            said = "" if value is None else self.amount(device, name, value)
            alike.setdefault((key, self.setting(name), said), []).append(device)
        return " ".join(
            self.say(key, some, setting=setting, value=value)
            for (key, setting, value), some in alike.items()
        )

    def abilities(self, device: Device) -> str:
        """The reply to a command that it does not have."""
        verbs = dict.fromkeys(
            self._wording.phrase(
                self.key(
                    f"can_{name}_{device.kind}",
                    f"can_{name}",
                    "can_any_setting" if one.takes else "can_any",
                ),
                setting=self.setting(name),
            )
            for name, one in commands_of(device).items()
        )
        if not verbs:
            return self.say("only_tells", [device])
        return self.say("can_only", [device], verbs=self._language.listed(list(verbs)))

    def choices(self, options: Sequence[str]) -> str:
        said = map(self._wording.translated, options[:MOST_CHOICES_SAID])
        return self._language.listed(list(said), "or")

    def setting(self, name: str) -> str:
        key = f"setting_{name}"
        return self._wording.phrase(key) if self.key(key, "") else spoken(name)

    def amount(self, device: Device, name: str, value: object) -> str:
        """A command's argument, or the state of that name."""
        kind = kind_of(device)
        takes = {kind.state_set_by(key): one.takes for key, one in kind.commands.items()}
        what = kind.commands[name].takes if name in kind.commands else takes.get(name)
        if isinstance(value, bool):
            return self._wording.phrase("word_on" if value else "word_off")
        if what == "room":
            return self._language.listed(str(value).split(ROOM_JOINER))
        if not isinstance(value, int | float):
            return str(value) if what == "text" else self._wording.translated(str(value))
        key = self.key(f"in_{what}", "in_number")
        return self._wording.phrase(key, n=value, unit=device.unit).strip()

    def report(self, step: Step, devices: Sequence[Device]) -> str:
        """A yes or a no comes first, and then only the devices that decide it."""
        if step.about in ("temperature", "measured") and "measured" in kind_of(devices[0]).states:
            return " ".join(map(self._measured, devices))
        said = dict(step.slots)
        if not (asked := named_in(said, "state")) and step.about not in _IN_THE_SUMMARY:
            return " ".join(self._one_state(one, str(step.about)) for one in devices)
        fits = {one: self._fits(one, asked) for one in devices} if asked else {}
        answer = verdict(step.slots, fits.values()) if state_asked(step.slots) else None
        deciding = True if asks_for_a_list(step.slots) else answer
        if deciding is not None and deciding in fits.values():
            devices = [one for one in devices if fits[one] in (deciding, None)]
        by_state: dict[tuple[str, str], list[Device]] = {}
        for device in devices:
            is_blind = _is_only_a_lock(device, asked) and self._house.state(device).reachable
            key = "only_a_lock" if is_blind else "is"
            by_state.setdefault((key, self._described(device, asked)), []).append(device)
        in_order = sorted(by_state.items(), key=lambda item: item[0][0] != "is")
        details = " ".join(self.say(key, some, state=state) for (key, state), some in in_order)
        if said.get("all") == "count":
            count = sum(map(bool, fits.values()))
            return f"{self._wording.say('count', count=count, total=len(fits))} {details}"
        return with_verdict(self._language, answer, details)

    def _fits(self, device: Device, asked: Sequence[str]) -> bool | None:
        state, kind, word = self._house.state(device), kind_of(device), asked[0]
        if not state.reachable or not state.certain or state.moving:
            return None
        if word in kind.on_off:
            return state.on == (word == kind.on_off[0])
        if word in ("on", "off") and (on := _on_means(kind)) is not None:
            return (state.on == on) == (word == "on")
        if word == "done":
            return (
                state.read("activity") in ("docked", "returning")
                if can_be(kind, "docked")
                else None
            )
        if word in kind.states:
            return None if state.read(word) is None else bool(state.read(word))
        if can_be(kind, word) or _holder(device, asked):
            return any(one in state.values.values() for one in asked)
        return None

    def _measured(self, device: Device) -> str:
        degrees = self._house.state(device).measured
        return self.say(
            "not_measured" if degrees is None else "measured", [device], degrees=degrees
        )

    def _one_state(self, device: Device, name: str) -> str:
        value, setting = self._house.state(device).read(name), self.setting(name)
        if value is None:
            return self.say("state_unknown", [device], setting=setting)
        return self.say("state", [device], setting=setting, value=self.amount(device, name, value))

    def _described(self, device: Device, asked: Sequence[str]) -> str:
        state, kind, phrase = self._house.state(device), kind_of(device), self._wording.phrase
        if not state.reachable:
            return phrase("out_of_reach")
        if not state.certain:
            return self._word(device, "uncertain")
        if state.moving:
            return self._word(device, str(state.read("activity") or "moving"))
        if asked and isinstance(flag := state.values.get(asked[0]), bool):
            return phrase("flag_on" if flag else "flag_off", word=self._word(device, asked[0]))
        held = _holder(device, asked) or ("" if kind.on_off else "value")
        if held and held != "activity":
            if (value := state.read(held)) is None:
                return self._word(device, "uncertain")
            return phrase("set_to", value=self.amount(device, held, value))
        return self._summary(device, state)

    def _summary(self, device: Device, state: State) -> str:
        kind, phrase = kind_of(device), self._wording.phrase
        word = state.read("activity") or state.read("place") or kind.on_off[not state.on]
        if state.degrees is not None:
            degrees = phrase("in_degrees", n=state.degrees)
            return phrase("set_to" if state.on else "off_and_set_to", value=degrees)
        if state.on and None not in (ends := [state.read("heat_to"), state.read("cool_to")]):
            low, high = (phrase("in_degrees", n=one) for one in ends)
            return phrase("two_targets", low=low, high=high)
        if state.on and 0 < state.percent < 100 and "percent" in kind.states:
            return phrase("partly_open", percent=state.percent)
        if word == "playing" and (title := state.read("title")):
            return phrase("playing_title", title=title)
        if state.read("place") not in (None, *kind.on_off):
            return phrase("at_place", place=word)
        amounts = (name for name, one in kind.commands.items() if one.takes == "percent")
        for name in amounts if word == "on" and "activity" not in kind.states else ():
            if value := state.read(name):
                return phrase("on_at", value=self.amount(device, name, value))
        return self._word(device, str(word))

    def _word(self, device: Device, word: str) -> str:
        key = self.key(f"word_{word}_{device.kind}", f"word_{word}", "")
        return self._wording.phrase(key) if key else spoken(word)


def _on_means(kind: DeviceKind) -> bool | None:
    """An alarm that is "on" is armed, and a valve open."""
    name = command_for(kind.commands, "on")
    on = kind.commands[name].leaves.get("on") if name else None
    return None if on is None else bool(on)


def _holder(device: Device, asked: Sequence[str]) -> str:
    """The state that can be one of these options."""
    if not asked or asked[0] in kind_of(device).on_off:
        return ""
    names = (name for name in commands_of(device) if set(asked) & set(options_of(device, name)))
    return next(map(kind_of(device).state_set_by, names), "")


def _is_only_a_lock(device: Device, asked: Sequence[str]) -> bool:
    """A bolt can be thrown while its door stands open."""
    return device.kind is Kind.LOCK and bool({"open", "closed"}.intersection(asked))
