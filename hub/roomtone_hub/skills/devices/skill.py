"""Every kind of device but lights, scenes and sensors, by the tables in home/kinds.toml."""

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from roomtone_hub.actions.approval import INEXACT
from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill, Traits
from roomtone_hub.home.devices import Change, Device, Kind, State
from roomtone_hub.home.house import ChangeResult, House
from roomtone_hub.home.kinds import (
    DeviceKind,
    command_for,
    commands_of,
    kind_of,
    options_of,
    range_of,
    table_of,
)
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import (
    Found,
    MatchAttempt,
    Pattern,
    Reader,
    Slot,
    Slots,
    whole_match,
)
from roomtone_hub.language.templates import Templates
from roomtone_hub.skills.devices.commands import (
    WAYS,
    command_meant,
    filled_in,
    named_in,
    order_for,
    part_way,
    verb_of,
    way_back,
)
from roomtone_hub.skills.devices.readers import DeviceReaders
from roomtone_hub.skills.devices.replies import DeviceReplies, can_be
from roomtone_hub.skills.devices.targets import DeviceTargets, Mended, is_plural, noting_slips
from roomtone_hub.skills.shared.readers import place_reader, room_reader
from roomtone_hub.skills.shared.targets import Unclear
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.device_steps import BadCommand, command_step
from roomtone_hub.understanding.plan import Completeness, Step, is_query

_AMOUNT = ("number", "fraction", "unit", "option", "unknown_option", "closing")  # slots
_NAMING = {"device", "sort"}
_SHUTTING = ("lock", "close", "off", "arm")

Orders = dict[Device, tuple[str, Any]]  # the command, and its argument


@dataclass(frozen=True)
class _AllBut:
    """Plug-ins bring kinds of their own, so those of this skill cannot be listed."""

    kinds: tuple[Kind, ...]

    def __contains__(self, kind: object) -> bool:
        return kind not in self.kinds


class Devices(Skill):
    id = "device"
    delayable = runs_alongside = True
    action_kinds = {f"device.{verb}": ActionKind.SHUT for verb in _SHUTTING}
    opens_doors = True
    kinds: Container[object] = _AllBut((Kind.LIGHT, Kind.SCENE, Kind.SENSOR, Kind.BINARY_SENSOR))

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language)
        self._house = house
        self._targets = DeviceTargets(house, language, self.wording, self.kinds)
        self._readers = DeviceReaders(house, language, self.wording)
        self._replies = DeviceReplies(house, language, self.wording, self._targets.spoken_name)

    def is_set_up(self) -> bool:
        return bool(self._kinds())

    def readers(self) -> Mapping[str, Reader]:
        return {
            "room": noting_slips(place_reader(self.language, self._house)),
            "one_room": noting_slips(room_reader(self.language, self._house)),
            "heated": self._targets.read_heated_room,
            "device": noting_slips(self._targets.read_name),
            "player": self._read_player,
            **self._readers.by_slot,
        }

    def _read_player(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Any other name after "play" is a title."""
        for found in self._targets.read_name(reading, at):
            if any(command_for(kind_of(one).commands, "play") for one in found.value or ()):
                yield found

    def called(self, name: str) -> list[Device]:
        """All that the words may mean, in any room."""
        match = whole_match(self._known_thing, split_words(name)) if name else None
        return self._targets.all_that_fit(match.slots) if match else []

    @cached_property
    def _known_thing(self) -> Pattern:
        templates = Templates(self.wording.data, self.readers(), shared=self.language.templates)
        return templates.compile("[{room}] ({device}|{one_sort:sort}|{many_sort:sort})")

    def names(self) -> Mapping[Reader, Sequence[str]]:
        return self._readers.names()

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if "number" in dict(step.slots) and verb_of(step) in ("open", "close"):
            step = replace(step, intent="device.set")  # a guess at "halfway"
        try:
            devices = self._resolve(step, room)
        except Unclear:
            return replace(step, missing="targets"), Completeness.COULD_GO_ON
        names, ids = zip(*((one.name, one.id) for one in devices), strict=True)
        step, said = replace(step, targets=names, ids=ids), dict(step.slots)
        if any(isinstance(slot.value, Mended) for slot in step.slots):
            step = replace(step, slots=(*step.slots, INEXACT))
        is_settled = said.keys() & {"room", "here"} or len(said.get("device", ())) == 1
        is_closed = is_settled and not said.keys() & {"also", "except", "all"}
        ending = Completeness.CLOSED if is_closed else Completeness.COULD_GO_ON
        if is_query(step.intent):
            settings = (
                one for one in kind_of(devices[0]).states if one in named_in(said, "setting")
            )
            return replace(step, about=step.about or next(settings, None)), ending
        is_an_ac = all(self._targets.is_called(one, "ac") for one in devices)
        is_named = "device" in said or said.get("sort") == "ac"
        is_vague = not said.keys() & {"by", "fraction", "setting"}
        if verb_of(step) in WAYS and is_an_ac and is_named and is_vague:
            # To some, "turn the AC up" means colder. So the hub asks for a temperature.
            step = replace(step, intent="device.set")
        step = filled_in(step, devices, list(map(self._house.state, devices)), room)
        if verb_of(step) in ("open", "close"):  # only a plain number outlasts being stored
            slots = (Slot(n, max(1, round(float(v))) if n == "by" else v) for n, v in step.slots)
            step = replace(step, slots=tuple(slots))
        if not step.missing and None in self._orders(step, devices).values():
            step = replace(step, missing="command")
        return step, ending

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        unclear = self._unclear(earlier, room)
        if unclear is None:
            return (*(slot for slot in earlier.slots if slot.name not in _AMOUNT), *more)
        is_simple = not dict(earlier.slots).keys() & {"also", "except"}
        if is_simple and dict(more).keys() & _NAMING:  # the answer names it afresh
            naming = (*_NAMING, "room", "here", "all", "unknown")
            return (*(slot for slot in earlier.slots if slot.name not in naming), *more)
        return unclear.answered(earlier.slots, more)

    def action_kind(self, step: Step) -> ActionKind:
        """An alarm's "off" disarms it, so the intent alone does not tell that a step only shuts."""
        kind = super().action_kind(step)
        for device in self._house.find(step.ids) if kind is ActionKind.SHUT else ():
            name = command_for(commands := commands_of(device), verb_of(step))
            if name and not commands[name].shuts:
                return ActionKind.CONTROL
        return kind

    def traits(self, step: Step) -> Traits:
        traits = super().traits(step)
        setting = self._replies.setting(step.about or verb_of(step))
        words = traits.words.replace("{setting}", setting)
        return traits._replace(words=words, is_relative=traits.is_relative or bool(part_way(step)))

    def ending_of(self, step: Step) -> Step | None:
        """A setting goes back to what it is now, and what is on now comes on again."""
        devices = self._house.find(step.ids)
        if not devices or any(one.is_a_way_in for one in devices):
            return None
        states = [self._house.state(one) for one in devices]
        name, value = order_for(step, devices[0], states[0]) or ("", None)
        with suppress(BadCommand):
            if step.intent == "device.off" and all(one.on for one in states):
                return command_step("on", devices)
            if value is None or verb_of(step) in ("open", "close"):
                return None if "by" in dict(step.slots) else super().ending_of(step)
            kind = kind_of(devices[0])
            if not any(one.on for one in states) and Change.by(devices[0], name, value).on:
                return command_step("close" if "close" in kind.commands else "off", devices)
            if len(old := {one.read(kind.state_set_by(name)) for one in states}) == 1:
                return command_step(name, devices, old.pop())
        return None

    def foresee(self, step: Step, room: str) -> Outcome:
        say, devices = self._replies.say, self._house.find(step.ids)
        if len(devices) < len(step.ids):
            return Outcome(self.wording.say("gone"), failed=True)
        if step.missing:
            return self._question(step, devices, room)
        if is_query(step.intent):
            return Outcome(self._replies.report(step, devices))
        orders: Orders = {}
        for device, order in self._orders(step, devices).items():
            if order is None:
                return Outcome(self._replies.abilities(device), failed=True)
            command, state = kind_of(device).commands[order[0]], self._house.state(device)
            if command.takes and order[1] is None and state.reachable:
                key = "no_target" if command.takes == "degrees" else "no_amount"
                return Outcome(say(key, [device]), failed=True)
            # From "away" to "home", or with the siren going, arming would do for disarming.
            if command.takes and command.shuts and not state.on and state.reachable:
                return Outcome(say("already_shut", [device]), failed=True)
            if verb_of(step) == "down" and command.zero_is_off and not state.on and state.reachable:
                return Outcome(self._replies.report(Step("device.query"), [device]), failed=True)
            orders[device] = order
        return Outcome(self._replies.confirmation(orders))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome = self.foresee(step, room)
        if step.missing or outcome.failed or is_query(step.intent):
            return outcome
        devices = self._house.find(step.ids)
        orders = {one: order for one, order in self._orders(step, devices).items() if order}
        changes = {one: Change.by(one, *order) for one, order in orders.items()}
        before = {device: self._house.state(device) for device in changes}
        results = await self._house.change(changes, approved=step.approval is not None)

        def those(result: ChangeResult) -> Orders:
            return {one: orders[one] for one in orders if results[one] is result}

        done, moving, dead = (
            those(ChangeResult.DONE),
            those(ChangeResult.UNDER_WAY),
            those(ChangeResult.FAILED),
        )
        under_way = self._replies.key(f"under_way_{verb_of(step)}", "under_way")
        sentences = [
            done and self._replies.confirmation(done),
            moving and self._replies.say(under_way, list(moving)),
            dead and self._replies.say("failed", list(dead)),
        ]
        moves = {one: (before[one], changes[one].applied_to(before[one])) for one in done | moving}
        is_final = any(
            one.is_a_way_in or one.confirm or kind_of(one).is_momentary for one in orders
        )
        undo = None if is_final or not moves else partial(self._undo, orders, moves)
        return Outcome(
            " ".join(map(str, filter(None, sentences))),
            failed=bool(dead),
            undo=undo,
            undo_only=undo,
        )

    async def _undo(
        self,
        orders: Orders,
        moves: Mapping[Device, tuple[State, State]],
        only: Collection[str] | None = None,
    ) -> bool:
        results, plain = [], {}
        for device, move in moves.items():
            name, value = orders[device]
            if only is not None and device.id not in only:
                continue
            if (
                not Change.by(device, name, value).command
                and not kind_of(device).commands[name].undo
            ):
                plain[device] = move
                continue
            for change in way_back(device, name, *move):
                results.append(
                    (await self._house.change({device: change}))[device] is not ChangeResult.FAILED
                )
        if plain:
            results.append(await self._house.restore(plain))
        return bool(results) and all(results)

    def _orders(
        self, step: Step, devices: Sequence[Device]
    ) -> dict[Device, tuple[str, Any] | None]:
        return {one: order_for(step, one, self._house.state(one)) for one in devices}

    def _kinds(self) -> list[Kind | DeviceKind]:
        return [kind for kind in self._readers.kinds() if kind in self.kinds]

    def _resolve(self, step: Step, room: str) -> list[Device]:
        if is_query(step.intent):
            return self._asked_about(step, room)
        said, slots = dict(step.slots), step.slots
        kinds = [kind for kind in self._kinds() if command_meant(step, table_of(kind))]
        if needed := [value for name, value in slots if name.startswith("has_")]:
            kinds = [kind for kind in kinds if kind in needed]
        if verb_of(step) == "open" and is_plural(slots):
            kinds = [kind for kind in kinds if kind is not Kind.LOCK]
        if not said.keys() & _NAMING:
            if verb_of(step) in ("set", *WAYS) and not said.keys() & {"setting", "option"}:
                kinds = [Kind.CLIMATE]
            elif verb_of(step) != "lock":  # "open Netflix" is for whichever can
                able = [one for one in self._house.devices if one.kind in kinds]
                whole = [one for one in able if not filled_in(step, [one], [State()], room).missing]
                slots = (Slot("device", tuple(whole or able)), *slots)
        return self._targets.resolve(slots, room, kinds)

    def _asked_about(self, step: Step, room: str) -> list[Device]:
        said, resolve, kinds = dict(step.slots), self._targets.resolve, self._kinds()
        if step.about == "place":
            return resolve(step.slots, room, [Kind.PERSON])
        if "state" not in said:  # "check the back door" is after its lock and its contact
            with suppress(Unclear):
                locks = resolve(step.slots, room, [Kind.LOCK])
                return list(dict.fromkeys(locks + resolve(step.slots, room, kinds)))
            return resolve(step.slots, room, kinds)
        asked = named_in(said, "state")[0]
        fitting = [kind for kind in kinds if can_be(table_of(kind), asked)]
        try:
            return resolve(step.slots, room, fitting + [Kind.LOCK] * (asked in ("open", "closed")))
        except Unclear as unclear:
            if unclear.question not in ("cannot", "none"):
                raise
        return resolve(step.slots, room, kinds)  # then it says how it does stand

    def _unclear(self, step: Step, room: str) -> Unclear | None:
        try:
            self._resolve(step, room)
        except Unclear as unclear:
            return unclear
        return None

    def _named(self, step: Step, room: str) -> list[Device]:
        """A door's lock has more to offer than its contact."""
        with suppress(Unclear):
            kinds = [kind for kind in self._kinds() if table_of(kind).commands]
            return self._targets.resolve(step.slots, room, kinds)
        return self._targets.resolve(step.slots, room, self._kinds())

    def _cannot(self, step: Step, devices: Sequence[Device]) -> Outcome:
        unable = [one for one in devices if not command_meant(step, kind_of(one), one)]
        return Outcome(self._replies.abilities((unable or devices)[0]), failed=True)

    def _question(self, step: Step, devices: Sequence[Device], room: str) -> Outcome:
        if step.missing == "targets" and (unclear := self._unclear(step, room)):
            if unclear.question in ("cannot", "none") and dict(step.slots).keys() & _NAMING:
                with suppress(Unclear):
                    named = self._named(step, room)
                    return self._cannot(step, named)
            text = self.wording.say(unclear.question, name=unclear.name)
            return Outcome(text, asks_for="targets" if text.endswith("?") else None)
        if not devices:
            return Outcome(self.wording.say("which"), asks_for="targets")
        name, first = verb_of(step), devices[0]
        if step.missing == "command" or name not in kind_of(first).commands:
            return self._cannot(step, devices)
        if options := options_of(first, name) if step.missing == "value" else ():
            text = self.wording.say("which_option", options=self._replies.choices(options))
            return Outcome(text, asks_for=step.missing)
        low, high, _ = range_of(first, name)
        asked = devices if step.missing == "consent" else [first]
        key = self._replies.key(f"which_{name}_{step.missing}", f"which_{step.missing}")
        text = self._replies.say(
            key, asked, low=low, high=high, setting=self._replies.setting(name)
        )
        return Outcome(text, asks_for=step.missing)
