"""What is asked of the house, and the words that the right reply has.

`{n}` differs each time, so that no cache has the answer. A sentence names its room, as a Telegram
chat is in none.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    text: str
    reply: str  # a regular expression
    before: str = ""  # said first, and not timed
    after: str = ""


_DIM = "set the bedside to {n} percent"
_PLAY, _PAUSE = "play slow mornings in the kitchen", "pause the music in the kitchen"

TYPED = {
    "light": Feature("set the kitchen lights to {n} percent", "{n}%"),
    "all_lights": Feature("set all the lights to {n} percent", "{n}%"),
    "colour": Feature("make the bedroom lights red", "red"),
    "reworded": Feature("it's far too dark in the bedroom", "Brightened the bedroom"),
    "two_commands": Feature(
        "turn off the desk and set the porch to {n} percent", "off the Desk.*{n}%"
    ),
    "blinds": Feature("set the bedroom blinds to {n} percent", "{n}%"),
    "fan": Feature("set the study fan to {n} percent", "{n}%"),
    "television": Feature("set the living room tv volume to {n}", "{n}"),
    "vacuum": Feature("start the hall vacuum", "Started the Hall Vacuum"),
    "which_lights": Feature("which lights are on", r"Bedside|\d+ lights"),
    "house_question": Feature("are any windows open", "No.* closed"),
    "follow_up": Feature("and the desk", "{n}%", before=_DIM),
    "correction": Feature("no, make that 90 percent", "90%", before=_DIM),
    "undo": Feature("undo that", "Undone", before=_DIM),
    "timer": Feature("set a timer for 2 hours and {n} minutes in the study", "2 hour {n} minute"),
    "timer_left": Feature("how long is left on the pasta timer", "minutes"),
    "alarm": Feature("wake me tomorrow at 6:{n} am in the bedroom", "6:{n}"),
    "reminder": Feature("remind me to water the plants in {n} days", "water the plants"),
    "delay": Feature(
        "turn off the porch in 2 hours and {n} minutes", "Porch in 2 hours.* {n} minutes"
    ),
    "list_add": Feature("add {n} lemons to the shopping list", "{n} lemons"),
    "list_read": Feature("what's on the shopping list", "oat milk"),
    "routine": Feature("good night", "Sleep well"),
    "new_routine": Feature("when I say pineapple {n}, turn off the desk", "pineapple {n}"),
    "music": Feature(_PLAY, "Slow Mornings", after=_PAUSE),
    "now_playing": Feature("what's playing in the kitchen", "First Light", _PLAY, _PAUSE),
    "sensor": Feature("what's the temperature in the bedroom", r"\d°"),
    "history": Feature("what was the highest temperature in the bedroom yesterday", r"\d°"),
    "clock": Feature("what time is it in Tokyo", r"\d [AP]M"),
    "sum": Feature("what is {n} times a thousand", "{n},?000"),
    "remember": Feature("remember that locker {n} has the skates in it", "I'll remember"),
    "recall": Feature("where is the spare key", "blue pot"),
    "not_understood": Feature("the purple one sings {n} of them", "Sorry"),
}
SPOKEN = {
    "light": Feature("Set the bedroom lights to {n} percent.", "{n}%"),
    "timer": Feature("Set a timer for {n} minutes.", "{n} minute"),
}
