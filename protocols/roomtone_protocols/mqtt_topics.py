"""The topics that the hub shares with the rest of a home (docs/reference/mqtt.md)."""

import re
from urllib.parse import unquote

SAY_EVERYWHERE = "roomtone/say"
SAY_IN_ANY_ROOM = "roomtone/room/+/say"
ANY_TRANSCRIPT = "roomtone/room/+/transcript"
ABOUT_SATELLITES = "roomtone/satellite/#"
ANY_DEVICE = "roomtone/device/+/state"


def say_in(room: str) -> str:
    return f"roomtone/room/{_level(room)}/say"


def transcript_in(room: str) -> str:
    return f"roomtone/room/{_level(room)}/transcript"


def about(satellite: str, subject: str) -> str:
    return f"roomtone/satellite/{_level(satellite)}/{subject}"


def of_device(id_: str) -> str:
    return f"roomtone/device/{_level(id_)}/state"


def name_in(topic: str) -> str:
    """Return the room, satellite or login that a topic is about."""
    return unquote(topic.split("/")[2])


def _level(name: str) -> str:
    """A name is one level, and never a wildcard."""
    return re.sub("[%/+#]", lambda found: f"%{ord(found[0]):02X}", name)
