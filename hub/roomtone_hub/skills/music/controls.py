"""The steps behind a player's buttons."""

from typing import Any, Literal

from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.plan import UNDO, Step

Control = Literal[
    "play", "remove", "seek", "add", "clear", "pause", "resume", "next", "previous", "undo"
]


def step_for_control(control: Control, value: Any, is_next: bool = False) -> Step:
    """The value is an entry of the queue, a position in seconds, or the words for what to add."""
    match control:
        case "play" | "remove":
            intent = "music.jump" if control == "play" else "music.remove"
            return Step(intent, slots=(Slot("entry", value),))
        case "undo":
            return Step(UNDO)
        case "seek":
            return Step("music.seek", seconds=int(value), about="to")
        case "add":
            placing = "next" if is_next else "last"
            slots = Slot("words", value), Slot("placing", placing)
            return Step("music.play", name=value, about=placing, slots=slots)
    return Step(f"music.{control}")
