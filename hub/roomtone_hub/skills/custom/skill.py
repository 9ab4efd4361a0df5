"""The owner's own sentences with slots. Each leads to commands, a plug-in or an MQTT message."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import Outcome, Skill, step_for
from roomtone_hub.config import Config, CustomIntent
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.home.house import House
from roomtone_hub.language.hassil_format import FreeText
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import (
    Either,
    Found,
    MatchAttempt,
    Nested,
    Pattern,
    Reader,
    Slot,
)
from roomtone_hub.skills.custom.files import BLOCK, Block, load_sentences
from roomtone_hub.skills.shared.scripted import ScriptReader, Unusable
from roomtone_hub.support.toml_file import ConfigError
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step, family_of

Publish = Callable[[str, bytes], bool]  # takes a topic and a payload, and says if it was sent

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_IN_A_RESPONSE = re.compile(r"\{\{\s*slots\.(\w+)\s*\}\}")


class Custom(Skill):
    id = "custom"

    def __init__(
        self,
        language: Language,
        house: House,
        config: Config,
        registry: Registry,
        routines: ScriptReader,
        publishers: Sequence[Publish],
    ) -> None:
        """Raises `ConfigError`."""
        super().__init__(language)
        self._registry, self._routines = registry, routines
        self._actions, self._publishers = config.custom_intents, publishers
        self._pattern: Pattern = Either([])
        self._blocks: list[Block] = []
        if (having := _languages_with_sentences(config)) and language.code not in having:
            return
        if config.custom_sentences:
            lists = {
                "area": self._name_among(lambda: house.rooms),
                "name": self._name_among(lambda: tuple(one.name for one in house.devices)),
            }
            self._pattern, self._blocks = load_sentences(config.custom_sentences, language, lists)
        if mistakes := list(self._mistakes(config)):
            raise ConfigError("\n".join(mistakes))

    def readers(self) -> Mapping[str, Reader]:
        return {"sentence": Nested(self._pattern, lambda _, slots: slots)}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        (_, block), *said = dict(step.slots)["sentence"]
        values = tuple({**block.fixed, **dict(said)}.items())
        step = Step(f"{self.id}.{block.intent}", values=values, slots=(Slot(BLOCK, block),))
        return step, Completeness.COULD_GO_ON

    def plan(self, request: Request, rest: Rest) -> Plan:
        """The steps that a sentence leads to come after its own, and are approved like any."""
        plan = rest(request.text)
        steps = (one for step in plan.steps for one in self._with_what_follows(step, plan.room))
        return replace(plan, steps=tuple(steps))

    def foresee(self, step: Step, room: str) -> Outcome:
        said, values = dict(step.slots), dict(step.values or ())
        if "unusable" in said:
            return Outcome(self.wording.say("unusable", part=said["unusable"]), failed=True)
        block, action = said[BLOCK], self._action(step)
        if action and action.reply is not None:
            return Outcome(_filled(_PLACEHOLDER, action.reply, values))
        if block.response and not re.search(r"\{[{%]", _IN_A_RESPONSE.sub("", block.response)):
            return Outcome(_filled(_IN_A_RESPONSE, block.response, values))
        if not action:
            return Outcome(self.wording.say("leads_nowhere", intent=block.intent), failed=True)
        return Outcome("" if action.do or action.skill else self.wording.say("sent"))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        outcome, action = self.foresee(step, room), self._action(step)
        if action and action.topic and not outcome.failed:
            intent = dict(step.slots)[BLOCK].intent
            message = {"intent": intent, "slots": dict(step.values or ()), "room": room}
            payload = json.dumps(message).encode()
            if not any(publish(action.topic, payload) for publish in self._publishers):
                return Outcome(self.wording.say("not_sent"), failed=True)
        return outcome

    def can_be_corrected(self, step: Step) -> bool:
        action = self._action(step)
        return not (action and action.topic)

    def is_set_up(self) -> bool:
        return bool(self._blocks)

    def _action(self, step: Step) -> CustomIntent | None:
        family, _, intent = step.intent.partition(".")
        return self._actions.get(intent) if family == self.id else None

    def _with_what_follows(self, step: Step, room: str) -> list[Step]:
        """All of them or none."""
        if not (action := self._action(step)):
            return [step]
        steps, values = [step], dict(step.values or ())
        try:
            for command in action.do:
                steps += self._steps_of(command, values, room)
            if action.skill:
                if not (skill := self._registry.routable().get(action.skill)):
                    raise Unusable(action.skill, "is no skill")
                steps.append(step_for(skill, values))
        except Unusable as why:
            return [replace(step, slots=(*step.slots, Slot("unusable", why.sentence)))]
        return steps

    def _steps_of(self, command: str, values: Mapping[str, Any], room: str) -> list[Step]:
        sentence = _filled(_PLACEHOLDER, command, values)
        steps = self._routines.steps_of(sentence, room)
        if any(family_of(step.intent) == self.id for step in steps):
            raise Unusable(sentence, "is a custom sentence too")
        # A wildcard's words stay text: they may not add a command, or turn this one into another.
        neutral = self.wording.data["any_text"]
        plain = {key: neutral if isinstance(one, FreeText) else one for key, one in values.items()}
        if (model := _filled(_PLACEHOLDER, command, plain)) != sentence:
            expected = self._routines.planning(model, room).steps
            if _outline(expected) != _outline(tuple(steps)):
                raise Unusable(sentence, "means something else with these words")
        return steps

    def _name_among(self, names: Callable[[], tuple[str, ...]]) -> Reader:
        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            for found in plain_names(self.language, names()).read(reading, at):
                yield found._replace(value=found.value and found.value[0])

        return read

    def _mistakes(self, config: Config) -> Iterator[str]:
        for intent, action in self._actions.items():
            where = f"{config._file or 'The config'}: [custom_intents.{intent}]"
            blocks = [block for block in self._blocks if block.intent == intent]
            if not blocks and len(_languages_with_sentences(config)) > 1:
                continue  # another language may have them
            if not blocks:
                known = [block.intent for block in self._blocks]
                cure = did_you_mean(intent, known) or ". Add it to a file under custom_sentences."
                yield f"{where} has no sentences{cure}"
                continue
            slots = sorted({name for block in blocks for name in block.slot_names})
            for name in _PLACEHOLDER.findall(" ".join([*action.do, action.reply or ""])):
                if name not in slots:
                    cure = did_you_mean(name, slots) or ". Add it to them, or remove it here."
                    yield f"{where}: its sentences have no slot {{{name}}}{cure}"
            if action.topic and not (config.mqtt or config.broker):
                yield f"{where} has a topic, but MQTT is not set up. Add [mqtt] or [broker]."


def _filled(placeholder: re.Pattern[str], template: str, values: Mapping[str, Any]) -> str:
    """A slot that was not said leaves nothing."""
    return " ".join(placeholder.sub(lambda name: str(values.get(name[1], "")), template).split())


def _outline(steps: tuple[Step, ...]) -> list[tuple[str, bool]]:
    return [(step.intent, step.at is None) for step in steps]


def _languages_with_sentences(config: Config) -> list[str]:
    folder = config.custom_sentences
    return [code for code in config.languages if folder and (folder / code).is_dir()]
