"""A model sees a few devices and the request, and returns steps. It is trusted with nothing.

It is shown no reply, picture or title, so fetched text cannot start anything. For a question it
can only choose to ask, and the skill answers from the real state.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from roomtone_hub.actions.approval import INEXACT
from roomtone_hub.assistant.prompts import as_data
from roomtone_hub.assistant.rescue.choices import (
    NUMBER,
    Choice,
    Takes,
    choices_in,
    commands_for,
    schema_for,
    step_for,
)
from roomtone_hub.assistant.rescue.grounds import Grounds
from roomtone_hub.assistant.rescue.targets import Target, TargetSearch
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import ROUTER
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import kind_of
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import Language
from roomtone_hub.llm.llm import Llm, LlmFailed, Message
from roomtone_hub.understanding.confirmation import RESCUED, steps_to_be_confirmed
from roomtone_hub.understanding.mood import Mood
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Plan, Step

LONGEST_REQUEST = 300  # characters; anything longer was pasted, or is a story
MOST_TOKENS = 512
MOST_STATES = 16
_READ_ONLY = (Kind.SENSOR, Kind.BINARY_SENSOR)  # the talker answers for these

Offers = dict[Target, dict[str, Takes]]


class Rescue:
    def __init__(
        self,
        llm: Llm,
        house: House,
        readings: Readings,
        language: Language,
        describe: Callable[[Sequence[Step]], str],
    ) -> None:
        self._llm, self._house, self._readings, self._describe = llm, house, readings, describe
        self._wording = wording = language.wording_of(__file__)
        self._search, self._grounds = (
            TargetSearch(house, language, wording),
            Grounds(language, wording),
        )
        self.mood, self._talk = Mood(language), assistant_wording(language).patterns

    def wants(self, text: str, asker: Asker) -> bool:
        """It takes no model to tell, so plain chat never waits for one."""
        return bool(self._offers(text, asker))

    async def plan(self, missed: Plan, asker: Asker) -> Plan | None:
        """None, if the model has nothing better. It changes nothing."""
        text = missed.text
        if not (offers := await asyncio.to_thread(self._offers, text, asker)):
            return None

        async def checked(answer: dict[str, Any]) -> dict[Choice, Step]:
            return {choice: step_for(choice) for choice in choices_in(answer, offers)}

        schema, messages = schema_for(offers), self._messages(text, asker, offers)
        try:
            chosen = await self._llm.fill_in(
                ROUTER, schema, checked, messages, max_tokens=MOST_TOKENS, shows_schema=False
            )
        except LlmFailed:
            return None
        is_question = self.mood.is_question(text)
        if is_question:  # the state of something that nobody asked about is no answer
            chosen = {one: step for one, step in chosen.items() if one.target.is_grounded}
        if not chosen:
            return None
        steps = tuple(replace(one, slots=(*one.slots, INEXACT)) for one in chosen.values())
        reason = f"the LLM chose {', '.join(one.intent for one in steps)}"
        plan = Plan(text, asker.room or "", steps, Completeness.CLOSED, RESCUED, reason)
        if is_question or self._grounds.bear_out(text, list(chosen)):
            return plan
        if any(step.missing not in (None, UNCLEAR) for step in missed.steps):
            return None  # that a name is unknown says more than a guess at another would
        return steps_to_be_confirmed(plan, self._describe(steps))

    def states_for(self, text: str, asker: Asker) -> str:
        """For the talker's notes: how the things that the words are about really are."""
        devices = dict.fromkeys(x for one in self._targets(text, asker) for x in one.devices)
        lines = [self._line(one.name, [one]) for one in list(devices)[:MOST_STATES]]
        if len(devices) > MOST_STATES:
            lines.append(self._wording.phrase("more", count=len(devices) - MOST_STATES))
        rooms = {one.room for one in devices}
        lines += [
            f"- {one.room}: {one.quantity} {one.value:g} {one.unit}"
            for one in self._readings.latest()
            if one.room in rooms and not one.stale
        ][:MOST_STATES]
        return self._wording.phrase("states", states=as_data("\n".join(lines))) if lines else ""

    def _targets(self, text: str, asker: Asker) -> list[Target]:
        if len(text) > LONGEST_REQUEST:
            return []
        is_an_order = bool(self._grounds.commands_in(text)) and not self.mood.is_question(text)
        return self._search.find(text, asker.room or "", is_an_order)

    def _offers(self, text: str, asker: Asker) -> Offers:
        if not self._llm.has(ROUTER) or not (targets := self._targets(text, asker)):
            return {}
        if self._talk["open_question"].match(text) or self._talk["wants_text"].search(text):
            return {}
        if is_question := self.mood.is_question(text):
            targets = [one for one in targets if one.is_grounded]
        elif not self.mood.may_change(text) or self._wording.patterns["beyond"].search(text):
            return {}
        has_number = bool(self._grounds.numbers_in(text))
        able = (one for one in targets if one.devices[0].kind not in _READ_ONLY)
        offers = {one: commands_for(one, is_question, has_number) for one in able}
        return {target: commands for target, commands in offers.items() if commands}

    def _messages(self, text: str, asker: Asker, offers: Offers) -> list[Message]:
        """All but the last are always the same, so a server keeps its reading of them."""
        messages: list[Message] = [{"role": "system", "content": self._wording.phrase("orders")}]
        for example in self._wording.data["shown"]:
            messages.append({"role": "user", "content": self._wording.phrase("request", **example)})
            messages.append({"role": "assistant", "content": example["answer"]})
        lines = (
            f"{self._line(target.label, target.devices)}: {', '.join(_signatures(commands))}"
            for target, commands in offers.items()
        )
        request = self._wording.phrase("request", devices="\n".join(lines), text=text)
        return [*messages, {"role": "user", "content": request}]

    def _line(self, label: str, devices: Sequence[Device]) -> str:
        rooms = dict.fromkeys(one.room for one in devices if one.room)
        states = dict.fromkeys(state for one in devices for state in self._states(one))
        return f"- {label} ({', '.join([*list(rooms)[:3], *states])})"

    def _states(self, device: Device) -> Iterator[str]:
        state, kind = self._house.state(device), kind_of(device)
        if not (state.reachable and state.certain):
            yield self._wording.phrase("unknown")
            return
        if kind.on_off:
            yield kind.on_off[not state.on]
        for name in kind.states:
            value = state.read(name)
            # Text may be anyone's, as a song's title is.
            if isinstance(value, int | float) and name != "on":
                yield f"{name} {value:g}{device.unit or '' if name == 'value' else ''}"
            elif name == "activity" and str(value).isalpha() and value:
                yield str(value)


def _signatures(commands: Mapping[str, Takes]) -> Iterator[str]:
    for name, takes in commands.items():
        yield f"{name}({takes if takes == NUMBER else '|'.join(takes)})" if takes else name
