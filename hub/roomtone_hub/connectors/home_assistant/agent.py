"""Home Assistant's own agent, for words that no skill understood (docs/guide/devices.md).

That agent knows nothing of our guards: "turn off the front door" unlocks it. So it is first asked
what it would do, and gets the words only if that is known and has passed the gate. This rules out
its sentence triggers and custom sentences, which may do anything, and whatever it does not match
exactly, as it would then guess in a way that it does not report.
"""

import asyncio
import json
import logging
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, ValidationError

from roomtone_hub.actions.hooks import GUARD, Hooks
from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.connectors.services import Away
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import HOME_ASSISTANT
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.mood import Mood
from roomtone_hub.understanding.plan import Completeness, Plan, Step

if TYPE_CHECKING:  # it is slow to import
    from roomtone_hub.connectors.home_assistant.connector import HomeAssistant

log = logging.getLogger(__name__)

ROUTE = "home assistant"
QUERY, COMMAND = "home_assistant.query", "home_assistant.command"
AGENT_ID = "conversation.home_assistant"  # the built-in one, whichever is its default
MATCH_WITHIN_S = 1.5
ANSWER_WITHIN_S = 8
LONGEST_REQUEST = 300  # characters
LONGEST_REPLY = 600
DEVICE_SKILLS = frozenset({"lights", "device", "scene"})

QUESTIONS = ("HassGetState", "HassGetWeather", "HassClimateGetTemperature")
# Each acts only on some of the entities that its slots pick. Cleaning an area, for one, does not.
CHANGES = (
    "HassTurnOn", "HassTurnOff", "HassToggle", "HassLightSet", "HassSetPosition",
    "HassStopMoving", "HassFanSetSpeed", "HassClimateSetTemperature", "HassClimateSetFanMode",
    "HassHumidifierMode", "HassHumidifierSetpoint", "HassMediaPause", "HassMediaUnpause",
    "HassMediaNext", "HassMediaPrevious", "HassMediaSearchAndPlay", "HassMediaPlayerMute",
    "HassMediaPlayerUnmute", "HassSetVolume", "HassSetVolumeRelative", "HassVacuumStart",
    "HassVacuumReturnToBase", "HassLawnMowerStartMowing", "HassLawnMowerDock",
)  # fmt: skip
READ_ONLY = ("sensor.", "binary_sensor.", "weather.", "person.")


class Recognition(BaseModel):
    """What it would make of some words."""

    match: bool = False
    source: str = ""  # "builtin", "custom" or "trigger"
    intent: dict[str, str] = {}
    targets: dict[str, Any] = {}  # by entity

    @property
    def action(self) -> str:
        return json.dumps([self.intent, sorted(self.targets)])


class HomeAssistantAgent(Skill):
    id = "home_assistant"

    def __init__(self, language: Language, house: House, hooks: Hooks) -> None:
        super().__init__(language)
        self._house, self._hooks, self._mood = house, hooks, Mood(language)

    async def plan(self, missed: Plan, asker: Asker) -> Plan | None:
        """None, if it has nothing to offer. It changes nothing."""
        text = missed.text
        if not (0 < len(text.strip()) <= LONGEST_REQUEST and allows(asker, ActionKind.ASK)):
            return None
        found = await self._recognised(text)
        if not (step := self._step(text, found)):
            return None
        reason = f"Home Assistant matched {found.intent.get('name', 'a sentence trigger')}"
        return Plan(text, missed.room, (step,), Completeness.CLOSED, ROUTE, reason)

    def foresee(self, step: Step, room: str) -> Outcome:
        refusal = dict(step.slots).get("refusal")
        return Outcome(self.wording.say(refusal), failed=True) if refusal else Outcome()

    async def carry_out(self, step: Step, room: str) -> Outcome:
        if (foreseen := self.foresee(step, room)).failed:
            return foreseen
        said, say = dict(step.slots), self.wording.say
        # An approval takes a while, in which a name may have come to mean something else.
        again = self._step(said["text"], await self._recognised(said["text"]))
        if not again or dict(again.slots).get("action") != said["action"]:
            return Outcome(say("changed"), failed=True)
        try:
            async with asyncio.timeout(ANSWER_WITHIN_S):
                fields = {"text": said["text"], "agent_id": AGENT_ID}
                response = (await self._call("conversation/process", **fields))["response"]
        except (Away, TimeoutError, OSError) as error:
            log.warning("Home Assistant's agent did not answer: %r", error)
            return Outcome(say("no_answer"), failed=True)
        speech = str(response["speech"].get("plain", {}).get("speech", ""))[:LONGEST_REPLY]
        failed = response["response_type"] == "error" or bool(response["data"].get("failed"))
        if failed and response["response_type"] != "error":
            speech = say("partly")
        return Outcome(speech or say("run_done"), failed=failed)

    def _step(self, text: str, found: Recognition) -> Step | None:
        name, slots = found.intent.get("name"), (Slot("text", text), Slot("action", found.action))
        if not found.match:
            return None
        if found.source != "builtin":
            return _refused("unknown_effect")
        if name in QUESTIONS:
            return Step(QUERY, name=name, slots=slots)
        keys = sorted(key for key in found.targets if not key.startswith(READ_ONLY))
        if name not in CHANGES or not keys or not self._mood.may_change(text):
            return None
        devices = self._house.find(f"{HOME_ASSISTANT}:{key}" for key in keys)
        if len(devices) < len(keys):
            return _refused("unknown_effect")
        if any(one.is_a_way_in or one.may_be_door for one in devices):
            return _refused("way_in")
        if any(
            GUARD in hook.methods and hook.skills & DEVICE_SKILLS and self.id not in hook.skills
            for hook in self._hooks.loaded
        ):
            return _refused("guarded")
        names, ids = tuple(one.name for one in devices), tuple(one.id for one in devices)
        return Step(COMMAND, names, name=name, ids=ids, slots=slots)

    async def _recognised(self, text: str) -> Recognition:
        try:
            async with asyncio.timeout(MATCH_WITHIN_S):
                answer = await self._call(
                    "conversation/agent/homeassistant/debug", sentences=[text]
                )
            return Recognition.model_validate(answer["results"][0] or {})
        except (Away, TimeoutError, OSError, LookupError, TypeError, ValidationError) as error:
            log.info("Home Assistant's agent could not be asked: %r", error)
            return Recognition()

    async def _call(self, command: str, **fields: object) -> Any:
        if not (connector := self._house.connectors.get(HOME_ASSISTANT)):
            raise Away("it is not connected")
        socket = cast("HomeAssistant", connector).socket
        return await socket.call(command, language=self.language.code, **fields)


def _refused(why: str) -> Step:
    return Step(COMMAND, slots=(Slot("refusal", why),))
