"""Switches, covers, doors, locks and thermostats."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from roomtone_hub.actions.approval import INEXACT
from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.devices import Ability, Change, Device, Kind, State
from roomtone_hub.home.house import ChangeResult, House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.skills.devices.targets import DeviceTargets, Mended, is_plural, noting_slips
from roomtone_hub.skills.shared.readers import room_reader
from roomtone_hub.skills.shared.targets import Unclear
from roomtone_hub.skills.shared.yes_or_no import state_asked, verdict, with_verdict
from roomtone_hub.understanding.plan import Completeness, Step

MOST_NAMES_SAID = 4
LITTLE_PERCENT = 20  # how far "a bit" moves a cover
STEP_DEGREES = {False: 1, True: 2}  # by whether they are Fahrenheit

_OPENS = (Kind.COVER, Kind.DOOR)
_ALL = (Kind.SWITCH, Kind.FAN, Kind.CLIMATE, Kind.LOCK, Kind.CONTACT, *_OPENS)
KINDS: Mapping[str, Sequence[Kind]] = {
    "on": (Kind.SWITCH, Kind.FAN, Kind.CLIMATE),
    "off": (Kind.SWITCH, Kind.FAN, Kind.CLIMATE),
    "open": (*_OPENS, Kind.LOCK),
    "close": _OPENS,
    "lock": (Kind.LOCK,),
    "unlock": (Kind.LOCK,),
    "set": (Kind.CLIMATE, *_OPENS),
    "warmer": (Kind.CLIMATE,),
    "cooler": (Kind.CLIMATE,),
    "query": _ALL,
    "activate": (Kind.SCENE,),
}
_KINDS_ASKED_ABOUT = {
    **dict.fromkeys(("locked", "unlocked"), KINDS["lock"]),
    **dict.fromkeys(("open", "closed"), (*KINDS["open"], Kind.CONTACT)),
    **dict.fromkeys(("on", "off"), KINDS["on"]),
}
_ACTIVE = ("on", "open", "unlocked")  # the states for which `State.on` is true
_MOVES = {"device.warmer": "device.open", "device.cooler": "device.close"}
_RELATIVE = ("device.warmer", "device.cooler")


class Devices(Skill):
    id = "device"
    delayable = runs_alongside = True
    action_kinds = dict.fromkeys(["device.lock", "device.close", "device.off"], ActionKind.SHUT)
    opens_doors = True
    kinds: Sequence[Kind] = _ALL

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language)
        self._house = house
        self._targets = DeviceTargets(house, language, self.wording, self.kinds)

    def is_set_up(self) -> bool:
        return any(device.kind in self.kinds for device in self._house.devices)

    def readers(self) -> Mapping[str, Reader]:
        return {
            "room": noting_slips(room_reader(self.language, self._house)),
            "heated": self._targets.read_heated_room,
            "device": noting_slips(self._targets.read_name),
        }

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        try:
            devices = self._resolve(step, room)
        except Unclear as unclear:
            may_move = "put" in dict(step.slots) and step.intent in _MOVES
            if may_move and unclear.question in ("none", "cannot"):
                rest = tuple(slot for slot in step.slots if slot.name != "put")
                return self.interpret(replace(step, intent=_MOVES[step.intent], slots=rest), room)
            return replace(step, missing="targets"), Completeness.COULD_GO_ON
        names, ids = zip(*((one.name, one.id) for one in devices), strict=True)
        step = replace(step, targets=names, ids=ids)
        if any(isinstance(slot.value, Mended) for slot in step.slots):
            step = replace(step, slots=(*step.slots, INEXACT))
        if step.intent == "device.open" and all(one.kind is Kind.LOCK for one in devices):
            step = replace(step, intent="device.unlock")
        said = dict(step.slots)
        if "by" in said:  # only a plain number outlasts being stored with a delayed step
            slots = (Slot(n, max(1, round(v)) if n == "by" else v) for n, v in step.slots)
            step = replace(step, slots=tuple(slots))
        if "toggle" in said:
            is_on = any(self._house.state(one).on for one in devices)
            step = replace(step, intent="device.off" if is_on else "device.on")
        if "number" in said and step.intent in ("device.open", "device.close"):
            step = replace(step, intent="device.set")  # a guess at "halfway"
        is_an_ac = all(self._targets.is_called(one, "ac") for one in devices)
        is_named = "device" in said or said.get("sort") == "ac"
        if step.intent in _RELATIVE and is_an_ac and is_named and "number" not in said:
            # To some, "turn the AC up" means colder. So the hub asks for a temperature.
            step = replace(step, intent="device.set")
        is_settled = said.keys() & {"room", "here"} or len(said.get("device", ())) == 1
        is_closed = is_settled and not said.keys() & {"also", "except", "all"}
        ending = Completeness.CLOSED if is_closed else Completeness.COULD_GO_ON
        return _with_amount(step, devices), ending

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        unclear = self._unclear(earlier, room)
        if unclear is None:
            return (*(slot for slot in earlier.slots if slot.name not in ("number", "unit")), *more)
        is_simple = not dict(earlier.slots).keys() & {"also", "except"}
        if is_simple and dict(more).keys() & {"device", "sort"}:  # the answer names it afresh
            kept = ("number", "unit", INEXACT.name)
            return (*(slot for slot in earlier.slots if slot.name in kept), *more)
        return unclear.answered(earlier.slots, more)

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            return self._question(step, room)
        devices = self._house.find(step.ids)
        if len(devices) < len(step.ids):
            return Outcome(self.wording.say("gone"), failed=True)
        if step.intent == "device.query":
            return Outcome(self._report(step, devices))
        no_level = any(Ability.LEVEL not in one.abilities for one in devices)
        no_cover = any(one.kind is not Kind.COVER for one in devices)
        if (step.percent is not None and no_level) or (_part(step) and (no_level or no_cover)):
            return Outcome(self._say("no_position", devices), failed=True)
        unset = [one for one in devices if self._house.state(one).degrees is None]
        if unset and step.intent in _RELATIVE:
            return Outcome(self._say("no_target", unset), failed=True)
        return Outcome(self._confirmation(step, self._changes(step, devices)))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if step.missing or outcome.failed or step.intent == "device.query":
            return outcome
        changes = self._changes(step, self._house.find(step.ids))
        before = {device: self._house.state(device) for device in changes}
        results = await self._house.change(changes, approved=step.approval is not None)

        def those(result: ChangeResult) -> dict[Device, Change]:
            return {one: changes[one] for one in changes if results[one] is result}

        done, moving, dead = (
            those(ChangeResult.DONE),
            those(ChangeResult.UNDER_WAY),
            those(ChangeResult.FAILED),
        )
        sentences = [
            done and self._confirmation(step, done),
            moving and self._say(f"under_way_{_verb(step)}", list(moving)),
            dead and self._say("failed", list(dead)),
        ]
        moves = {one: (before[one], changes[one].applied_to(before[one])) for one in done | moving}
        is_final = any(one.is_a_way_in or one.confirm or one.kind is Kind.SCENE for one in changes)
        undo = None if is_final or not moves else partial(self._house.restore, moves)
        return Outcome(" ".join(map(str, filter(None, sentences))), failed=bool(dead), undo=undo)

    def _resolve(self, step: Step, room: str) -> list[Device]:
        said = dict(step.slots)
        kinds = KINDS[_verb(step)]
        if step.intent == "device.query":
            kinds = _KINDS_ASKED_ABOUT.get(said.get("state", ""), kinds)
            if "state" not in said:  # "check the back door" is after its lock and its contact
                with suppress(Unclear):
                    locks = self._targets.resolve(step.slots, room, KINDS["lock"])
                    return list(
                        dict.fromkeys(locks + self._targets.resolve(step.slots, room, kinds))
                    )
        elif step.intent == "device.set" and "unit" in said:
            kinds = _OPENS if said["unit"] == "percent" else (Kind.CLIMATE,)
        elif step.intent == "device.set" and not said.keys() & {"device", "sort"}:
            kinds = (Kind.CLIMATE,)
        elif step.intent == "device.open" and is_plural(step.slots):
            kinds = _OPENS
        return self._targets.resolve(step.slots, room, kinds)

    def _unclear(self, step: Step, room: str) -> Unclear | None:
        try:
            self._resolve(step, room)
        except Unclear as unclear:
            return unclear
        return None

    def _question(self, step: Step, room: str) -> Outcome:
        if unclear := self._unclear(step, room):
            text = self.wording.say(unclear.question, name=unclear.name)
            return Outcome(text, asks_for="targets" if text.endswith("?") else None)
        low, high = next((one.degrees_range for one in self._house.find(step.ids)), (0, 0))
        text = self.wording.say(f"which_{step.missing}", low=low, high=high)
        return Outcome(text, asks_for=step.missing)

    def _changes(self, step: Step, devices: Sequence[Device]) -> dict[Device, Change]:
        return {device: _change(step, device, self._house.state(device)) for device in devices}

    def _confirmation(self, step: Step, changes: Mapping[Device, Change]) -> str:
        by_result: dict[tuple[float | None, int | None], list[Device]] = {}
        for device, change in changes.items():
            is_partial = step.percent is not None or change.percent not in (None, 0, 100)
            percent = change.percent if is_partial else None
            by_result.setdefault((change.degrees, percent), []).append(device)
        return " ".join(
            self._say(_verb(step) if percent is None else "set", devices, percent=percent)
            if degrees is None
            else self._say("degrees", devices, degrees=degrees)
            for (degrees, percent), devices in by_result.items()
        )

    def _report(self, step: Step, devices: Sequence[Device]) -> str:
        """A yes or a no comes first, and then only the devices that decide it."""
        if step.about == "temperature":
            return " ".join(map(self._measured, devices))
        asked = dict(step.slots).get("state")
        fits = {one: self._fits(one, asked) for one in devices} if asked else {}
        answer = verdict(step.slots, fits.values()) if state_asked(step.slots) else None
        deciding = True if dict(step.slots).get("all") == "which" else answer
        if deciding is not None and deciding in fits.values():
            devices = [one for one in devices if fits[one] in (deciding, None)]
        by_state: dict[tuple[str, str], list[Device]] = {}
        for device in devices:
            is_blind = _is_only_a_lock(device, asked) and self._house.state(device).reachable
            key = "only_a_lock" if is_blind else "is"
            by_state.setdefault((key, self._described(device)), []).append(device)
        in_order = sorted(by_state.items(), key=lambda item: item[0][0] != "is")
        details = " ".join(self._say(key, some, state=state) for (key, state), some in in_order)
        return with_verdict(self.language, answer, details)

    def _fits(self, device: Device, asked: str) -> bool | None:
        state = self._house.state(device)
        if not state.reachable or not state.certain or state.moving:
            return None
        return None if _is_only_a_lock(device, asked) else state.on == (asked in _ACTIVE)

    def _measured(self, device: Device) -> str:
        degrees = self._house.state(device).measured
        return self._say(
            "not_measured" if degrees is None else "measured", [device], degrees=degrees
        )

    def _described(self, device: Device) -> str:
        state = self._house.state(device)
        key = f"{device.kind}_{'on' if state.on else 'off'}"
        if not state.reachable:
            key = "out_of_reach"
        elif not state.certain:
            key = "uncertain"
        elif state.moving:
            key = "moving"
        elif state.degrees is not None:
            key += "_at"
        elif device.kind in _OPENS and state.on and 0 < state.percent < 100:
            key = "partly_open"
        return self.wording.phrase(key, percent=state.percent, degrees=state.degrees)

    def _say(self, key: str, devices: Sequence[Device], /, **values: object) -> str:
        spoken = map(self._targets.spoken_name, devices)
        names = list({self.wording.phrase("device", name=name): None for name in spoken})
        named = self.language.listed(names)
        if len(names) < len(devices) or len(names) > MOST_NAMES_SAID:
            named = self.wording.phrase("some", count=len(devices))
        is_plural = len(devices) > 1 or devices[0].name.endswith(self.wording.data["plural_ending"])
        return self.wording.say(key, devices=named, count=1 + is_plural, **values)


def _verb(step: Step) -> str:
    return step.intent.partition(".")[2]


def _is_only_a_lock(device: Device, asked: str | None) -> bool:
    """A bolt can be thrown while its door stands open."""
    return device.kind is Kind.LOCK and asked in ("open", "closed")


def _part(step: Step) -> int:
    """How far to move a cover from where it is, or 0 for all the way."""
    said = dict(step.slots)
    return int(said.get("by", LITTLE_PERCENT * ("little" in said)))


def _with_amount(step: Step, devices: Sequence[Device]) -> Step:
    said = dict(step.slots)
    number = Fraction(said["number"]) if "number" in said else None
    if step.intent in _RELATIVE:
        return replace(step, degrees=None if number is None else float(number))
    if step.intent != "device.set":
        return step
    if any(device.kind is not Kind.CLIMATE for device in devices):
        if number is None or number.denominator > 1 or number > 100:
            return replace(step, missing="percent")
        return replace(step, percent=int(number))
    if number is None:
        return replace(step, missing="degrees")
    degrees = float(number)
    if said.get("unit") == "celsius" and devices[0].fahrenheit:
        degrees = round(degrees * 1.8 + 32)
    elif said.get("unit") == "fahrenheit" and not devices[0].fahrenheit:
        degrees = round((degrees - 32) / 0.9) / 2
    if all(one.degrees_range[0] <= degrees <= one.degrees_range[1] for one in devices):
        return replace(step, degrees=degrees)
    return replace(step, missing="degrees")


def _change(step: Step, device: Device, state: State) -> Change:
    verb = _verb(step)
    if verb in ("warmer", "cooler"):
        by = STEP_DEGREES[device.fahrenheit] if step.degrees is None else step.degrees
        low, high = device.degrees_range
        degrees = (state.degrees or low) + (by if verb == "warmer" else -by)
        return Change(degrees=min(max(degrees, low), high))
    if step.degrees is not None:
        return Change(degrees=step.degrees)
    if step.percent is not None:
        return Change(step.percent > 0, step.percent)
    if by := _part(step):
        percent = state.percent * state.on + (by if verb == "open" else -by)
        return Change(percent > 0, min(max(percent, 0), 100))
    on = verb in ("on", "open", "unlock", "activate")
    return Change(on, 100 * on if device.kind in _OPENS else None)
