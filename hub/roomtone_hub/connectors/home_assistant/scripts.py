"""What a script or a button sets going, so that it is no way round a door's guard.

Whatever cannot be followed to its end is opaque, and is guarded as if it opened a door.
"""

import asyncio
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from roomtone_hub.connectors.home_assistant.domains import DOMAINS
from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.connectors.home_assistant.states import domain_of
from roomtone_hub.connectors.services import Away

SCRIPTED = ("script", "automation")
_HELPERS = ("input_boolean", "input_button", "input_number", "input_select", "input_text")
_HARMLESS = re.compile(
    r"(notify|tts|persistent_notification|logbook|system_log|assist_satellite|weather|todo)\.\w+"
    r"|lock\.lock|cover\.close_cover|alarm_control_panel\.alarm_arm_\w+"
)
# These name their entities elsewhere than in a target.
_INDIRECT = ("scene.apply", "scene.create")
_ENTITY_ID = re.compile(r"[a-z0-9_]+\.[a-z0-9_]+")
_PAYLOADS = ("data", "data_template", "target", "variables", "fields", "wait_for_trigger")


@dataclass
class Reach:
    members: set[str] = field(default_factory=set)
    is_opaque: bool = False


class Scripts:
    def __init__(self, configs: dict[str, Any], everything: Collection[str]) -> None:
        self._configs, self._everything = configs, everything
        self._triggered: dict[str, list[str]] = {}  # the automations, by a helper in their triggers
        for key, config in configs.items():
            triggers = config and config.get("triggers", config.get("trigger"))
            for helper in _ENTITY_ID.findall(json.dumps(triggers)):
                if domain_of(helper) in _HELPERS:
                    self._triggered.setdefault(helper, []).append(key)

    @classmethod
    async def load(
        cls, socket: Socket, exposed: Collection[str], everything: Collection[str]
    ) -> "Scripts":
        async def config_of(key: str) -> Any:
            try:
                return (await socket.call(f"{domain_of(key)}/config", entity_id=key))["config"]
            except Away:
                return None

        is_needed = any(domain_of(key) in ("script", *_HELPERS) for key in exposed)
        keys = [key for key in everything if is_needed and domain_of(key) in SCRIPTED]
        configs = await asyncio.gather(*map(config_of, keys))
        return cls(dict(zip(keys, configs, strict=True)), everything)

    def reach_of(self, key: str) -> Reach:
        """Through the scripts that it calls, and the automations that its helpers trigger."""
        reach, waiting = Reach(), [key]
        while waiting:
            known, one = set(reach.members), waiting.pop()
            reach.members.update(self._triggered.get(one, ()))
            if domain_of(one) in SCRIPTED:
                config = self._configs.get(one) or {}
                actions = config.get("sequence", config.get("actions", config.get("action")))
                reach.is_opaque |= actions is None
                for action in _actions(actions):
                    self._follow(action, reach)
            waiting += reach.members - known
        # A helper's automations are not all there is to it, as they are to a script or a button.
        reach.is_opaque &= domain_of(key) in ("script", "input_button")
        return reach

    def _follow(self, action: dict[str, Any], reach: Reach) -> None:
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
        else:  # an area, a label or a template may stand for any entity of the domain
            reach.members.update(one for one in self._everything if domain_of(one) == domain)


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
