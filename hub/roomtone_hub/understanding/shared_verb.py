"""One verb for the things of two skills: "turn off the lights and the fan"."""

import re
from dataclasses import replace

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan

MOST_PARTS = 6


class SharedVerb:
    def __init__(self, language: Language) -> None:
        wording = language.wording_of(__file__)
        self._data, self._place = wording.data, wording.pattern("place")
        self._sentences = [re.compile(pattern) for pattern in self._data["sentences"]]

    def plan(self, request: Request, rest: Rest) -> Plan:
        """The words with their verb said twice win, if they are a whole request."""
        text, plain = request.text, rest(request.text)
        if plain.is_whole or plain.continues:
            return plain
        words, joiner = split_words(text), self._data["joiner"]
        said = next(filter(None, (one.fullmatch(" ".join(words)) for one in self._sentences)), None)
        if said is None or set(words) & set(self._data["exceptions"]):
            return plain
        parts = said["things"].split(joiner)
        for at in range(1, len(parts)) if len(parts) <= MOST_PARTS else ():
            first, second = joiner.join(parts[:at]), joiner.join(parts[at:])
            place = self._place.search(second) if not self._place.search(first) else None
            for side in (first + place[0], first) if place else (first,):
                requests = (said["before"] + one + said["after"] for one in (side, second))
                if (plan := rest(said["opening"] + joiner.join(requests))).is_whole:
                    return replace(plan, text=text)
        return plain
