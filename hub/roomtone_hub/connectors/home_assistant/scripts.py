"""What a change to an entity sets going, so that it is no way round a door's guard.

Whatever cannot be followed to its end is opaque, and is guarded as if it opened a door.
"""

import asyncio
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from roomtone_hub.connectors.home_assistant.domains import DOMAINS
from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.connectors.home_assistant.states import Entity, domain_of
from roomtone_hub.connectors.services import Away
from roomtone_hub.home.kinds import KINDS

SCRIPTED = ("script", "automation")
_HELPERS = ("input_boolean", "input_button", "input_number", "input_select", "input_text")
_STARTERS = ("script", *_HELPERS)  # they are there to set other things going
_HARMLESS = re.compile(
    r"(notify|tts|persistent_notification|logbook|system_log|assist_satellite|weather|todo)\.\w+"
    r"|lock\.lock|cover\.close_cover|alarm_control_panel\.alarm_arm_\w+"
)
# These name their entities elsewhere than in a target.
_INDIRECT = ("scene.apply", "scene.create")
_ENTITY_ID = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_NAME_IN_TEXT = re.compile(rf"\b(?=({_ENTITY_ID.pattern}|[0-9a-f]{{32}}))")  # "states.switch.a" too
_TRIGGERS = ("triggers", "trigger", "trigger_variables")
_WAITS = ("wait_for_trigger", "wait_template")
_PAYLOADS = ("data", "data_template", "target", "variables", "fields", "wait_for_trigger")

Held = Callable[[str], Collection[str]]  # what a group or a scene holds


@dataclass
class Reach:
    members: set[str] = field(default_factory=set)
    in_doubt: set[str] = field(default_factory=set)  # members that count even if only suspect
    is_opaque: bool = False
    acts_when_off: bool = False


class Scripts:
    def __init__(self, configs: dict[str, Any], everything: Collection[str], held_by: Held) -> None:
        self._configs, self._everything, self._held_by = configs, everything, held_by
        # The automations and scripts that wait for an entity, and whether only for its coming on.
        self._triggered: dict[str, list[tuple[str, bool]]] = {}
        for key, config in configs.items():
            for trigger in _triggers(config):
                named = set(_NAME_IN_TEXT.findall(json.dumps(trigger)))
                for one in named.union(*(held_by(one) for one in named if one in everything)):
                    self._triggered.setdefault(one, []).append((key, _is_for_on(trigger)))

    @classmethod
    async def load(cls, socket: Socket, everything: Collection[str], held_by: Held) -> "Scripts":
        async def config_of(key: str) -> Any:
            try:
                return (await socket.call(f"{domain_of(key)}/config", entity_id=key))["config"]
            except Away:
                return None

        keys = [key for key in everything if domain_of(key) in SCRIPTED]
        configs = await asyncio.gather(*map(config_of, keys))
        return cls(dict(zip(keys, configs, strict=True)), everything, held_by)

    def reach_of(self, entity: Entity) -> Reach:
        """Through what it holds, the scripts that it calls, and the automations that it starts."""
        reach, kind = Reach(), domain_of(entity.id)
        if kind not in DOMAINS or not DOMAINS[kind].services:
            return reach
        names = (entity.id, entity.entry.id or "")  # a device trigger has the registry's id
        reach.acts_when_off = any(
            self._acted_on(key, may_guess=True).members
            for one in (*names, *self._held_by(entity.id))
            for key, is_for_on in self._triggered.get(one, ())
            if not is_for_on
        )
        # Any lamp may start an automation, and no lamp should need the PIN on a mere guess.
        waiting = [(name, kind in _STARTERS) for name in names]
        seen = set(waiting)
        while waiting:
            one, may_guess = waiting.pop()
            own = self._acted_on(one, may_guess)
            found = {(key, may_guess) for key in (*own.members, *self._held_by(one))}
            for key, _ in self._triggered.get(one, ()):
                found.add((key, may_guess and domain_of(one) in _STARTERS))
            waiting += found - seen
            seen |= found
            reach.members.update(key for key, _ in found)
            reach.in_doubt.update(key for key, is_doubted in found if is_doubted)
            # A helper's automations are not all there is to it, as they are to a button.
            reach.is_opaque |= own.is_opaque and may_guess and kind in ("script", "input_button")
        return reach

    def _acted_on(self, key: str, may_guess: bool) -> Reach:
        if domain_of(key) not in SCRIPTED:
            return Reach()
        config = self._configs.get(key) or {}
        actions = config.get("sequence", config.get("actions", config.get("action")))
        reach = Reach(is_opaque=actions is None)
        for action in _actions(actions):
            self._follow(action, reach, may_guess)
        return reach

    def _follow(self, action: dict[str, Any], reach: Reach, may_guess: bool) -> None:
        if "scene" in action:
            action = {"action": "scene.turn_on", "entity_id": action["scene"]}
        service = str(action.get("action", action.get("service", "")))
        domain, _, name = service.partition(".")
        if _HARMLESS.fullmatch(service):
            return
        if domain == "script" and name not in ("turn_on", "turn_off", "toggle"):
            reach.members.add(service)
        elif domain not in (*DOMAINS, "homeassistant") or service in _INDIRECT:
            reach.is_opaque = True
        elif named := _targets(action):
            reach.members |= named
        elif domain == "homeassistant":
            reach.is_opaque = True
        elif may_guess or KINDS[DOMAINS[domain].kind].is_a_way_in:
            # An area, a label or a template may stand for any entity of the domain.
            reach.members.update(one for one in self._everything if domain_of(one) == domain)


def _triggers(config: Any, keys: Collection[str] = (*_TRIGGERS, *_WAITS)) -> Iterator[Any]:
    """Those that start an automation, and those that its steps, or a script's, wait for."""
    if isinstance(config, dict):
        for key, value in config.items():
            if key in keys:
                yield from value if isinstance(value, list) else [value]
            else:
                yield from _triggers(value, _WAITS)
    for one in config if isinstance(config, list) else ():
        yield from _triggers(one, _WAITS)


def _is_for_on(trigger: Any) -> bool:
    match trigger:
        case {"attribute": _}:
            return False
        case {"to": "on" | ["on"]} | {"from": "off" | ["off"]} | {"type": "turned_on"}:
            return True
    return False


def _actions(config: Any) -> Iterator[dict[str, Any]]:
    """Each step that does something, at any depth of choices and loops."""
    if isinstance(config, dict):
        acts = config.keys() & {"action", "service", "service_template", "scene", "event"}
        if acts or ("device_id" in config and "condition" not in config):
            yield config
        config = [value for key, value in config.items() if key not in _PAYLOADS]
    for one in config if isinstance(config, list) else ():
        yield from _actions(one)


def _targets(action: dict[str, Any]) -> set[str]:
    """None, unless each is a plain entity id."""
    named: set[str] = set()
    for part in (action, *(action.get(key, {}) for key in ("target", "data", "data_template"))):
        if not isinstance(part, dict) or part.keys() & {
            "area_id",
            "device_id",
            "floor_id",
            "label_id",
        }:
            return set()
        listed = part.get("entity_id", [])
        named.update(map(str, listed if isinstance(listed, list) else [listed]))
    return named if all(map(_ENTITY_ID.fullmatch, named)) else set()
