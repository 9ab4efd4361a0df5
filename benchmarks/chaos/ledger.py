"""What was asked for and what the loudspeakers said, to be held against what is on disk.

Each request that leaves a mark has a made-up word of its own, by which it is followed.
"""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

LISTS = ("shopping", "packing", "wish", "gift", "guest", "christmas", "reading", "work")
MOST_ITEMS = 600  # these two keep clear of the hub's limits
MOST_REMINDERS = 180
KINDS = {"add": 30, "remove": 15, "reminder": 8, "timer": 5, "announce": 12}
KINDS |= {"light": 20, "fan": 10, "calendar": 5, "inbox": 3, "email": 4}

_CONFIRMATIONS = {
    "add": r"Added (\w+) to",
    "remove": r"Took (\w+) off",
    "reminder": r"I'll remind you .* water (\w+)",
    "timer": r"(\w+) timer set for",
    "announce": r"^(\w+) is here",
}
_DELIVERIES = r"(\w+) timer (?:is done|ended)|(?:your reminder|was to remind you) to water (\w+)"
_FOUND_DONE = r"already has (\w+)"


@dataclass(frozen=True)
class Request:
    kind: str
    word: str
    text: str


class Ledger:
    def __init__(self, rooms: Sequence[str], seed: int) -> None:
        self._rooms, self._chance = rooms, random.Random(seed)
        self._asked: dict[str, set[str]] = {kind: set() for kind in KINDS}
        self._confirmed: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
        self._delivered: set[str] = set()
        self._found_done: set[str] = set()
        self._list_of: dict[str, str] = {}

    def next_request(self, kind: str | None = None) -> Request:
        chance, listed = self._chance, sorted(self._listed())
        if not kind:
            kind = chance.choices(list(KINDS), list(KINDS.values()))[0]
            kind = "remove" if kind == "add" and len(listed) > MOST_ITEMS else kind
        too_many = kind == "reminder" and len(self._asked[kind]) >= MOST_REMINDERS
        if too_many or (kind == "remove" and not listed):
            kind = "add"
        word = chance.choice(listed) if kind == "remove" else self._new_word()
        name = self._list_of.setdefault(word, chance.choice(LISTS))
        self._asked[kind].add(word)
        texts = {
            "add": f"add {word} to the {name} list",
            "remove": f"take {word} off the {name} list",
            "reminder": f"remind me in 30 days to water {word}",
            "timer": f"set a {word} timer for {chance.randint(3, 20)} seconds",
            "announce": f"tell the {chance.choice(self._rooms)} that {word} is here",
            "light": f"turn {chance.choice(['on', 'off'])} the lights",
            "fan": f"turn {chance.choice(['on', 'off'])} the fan",
            "calendar": "what is on the calendar tomorrow",
            "inbox": "read my latest email",
            "email": f"email gran that {word} has come",
        }
        return Request(kind, word, texts[kind])

    def heard(self, words: str) -> None:
        for kind, pattern in _CONFIRMATIONS.items():
            self._confirmed[kind].update(word.lower() for word in re.findall(pattern, words))
        self._delivered.update("".join(each).lower() for each in re.findall(_DELIVERIES, words))
        self._found_done.update(re.findall(_FOUND_DONE, words))

    def note_sent(self, request: Request) -> None:
        """The reply that confirms an email does not say which."""
        self._confirmed["email"][request.word] += 1

    def is_confirmed(self, request: Request) -> bool:
        return request.word in self._confirmed[request.kind]

    def confirmed(self) -> dict[str, int]:
        return {kind: len(self._confirmed[kind]) for kind in (*_CONFIRMATIONS, "email")}

    def timers_to_ring(self) -> set[str]:
        return self._confirmed["timer"].keys() - self._delivered

    def lost(self, stored: str) -> set[str]:
        on_disk = set(re.findall(r"\w+", stored.lower()))
        kept = self._listed() | (self._confirmed["reminder"].keys() - self._delivered)
        kept |= self._confirmed["email"].keys()
        # An item whose removal was asked for but not confirmed may be there or not.
        undone = self._confirmed["remove"].keys() & on_disk
        return (kept - on_disk) | undone | self.timers_to_ring()

    def repeated(self, stored: str) -> set[str]:
        words = re.findall(r"\w+", stored.lower())
        on_disk = Counter(word for word in words if word in self._list_of)
        counts = (on_disk, *self._confirmed.values())
        return self._found_done | {word for each in counts for word in each if each[word] > 1}

    def _listed(self) -> set[str]:
        return self._confirmed["add"].keys() - self._asked["remove"]

    def _new_word(self) -> str:
        while True:
            letters = (self._chance.choice(some) for some in ("bdgkpt", "aiou") * 5)
            if (word := "".join(letters)) not in self._list_of:
                return word
