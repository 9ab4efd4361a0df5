"""The command line, and the names that a plug-in imports (docs/reference/plugins.md).

They are imported only when asked for, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roomtone_hub.actions.hooks import Action, Hook, Result
    from roomtone_hub.actions.skill import Skill, SkillError
    from roomtone_hub.connectors.services import Away
    from roomtone_hub.home.asker import Asker
    from roomtone_hub.home.devices import Ability, Change, Colour, Device, Kind, State
    from roomtone_hub.home.kinds import Command, DeviceKind
    from roomtone_hub.plugins.connector import Connector, Progress

__all__ = [
    "Ability", "Action", "Asker", "Away", "Change", "Colour", "Command", "Connector", "Device",
    "DeviceKind", "Hook", "Kind", "Progress", "Result", "Skill", "SkillError", "State",
]  # fmt: skip

_HOMES = {
    "roomtone_hub.home.asker": ["Asker"],
    "roomtone_hub.actions.skill": ["Skill", "SkillError"],
    "roomtone_hub.connectors.services": ["Away"],
    "roomtone_hub.home.devices": ["Ability", "Change", "Colour", "Device", "Kind", "State"],
    "roomtone_hub.home.kinds": ["Command", "DeviceKind"],
    "roomtone_hub.actions.hooks": ["Action", "Hook", "Result"],
    "roomtone_hub.plugins.connector": ["Connector", "Progress"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'roomtone' has no attribute {name!r}")
