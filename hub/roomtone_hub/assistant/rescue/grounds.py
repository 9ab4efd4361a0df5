"""Whether the words bear out a model's choice. What they do not is asked about, and never done."""

import re
from collections.abc import Sequence

from roomtone_hub.assistant.rescue.choices import DOWN, UP, Choice
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import RAN_OUT, MatchAttempt
from roomtone_hub.support.words import split_words

OPPOSITES = (
    *({"on", "off"}, {"open", "close"}, {"lock", "unlock"}, {UP, DOWN}, {"start", "stop"}),
    *({"play", "pause"}, {"mute", "unmute"}, {"next", "previous"}, {"arm", "disarm"}),
)


class Grounds:
    """Any thread may call it."""

    def __init__(self, language: Language, wording: Wording) -> None:
        self._language, self._data, self._patterns = (
            language,
            wording.data,
            wording.patterns,
        )
        self._towards = wording.words["towards"]
        self._commands: dict[str, set[str]] = {}  # by the phrase that stands for them
        for commands, phrases in wording.data["cues"].items():
            for phrase in phrases.split(","):
                key = " ".join(split_words(phrase))
                self._commands.setdefault(key, set()).update(commands.split())
        longest_first = sorted(self._commands, key=len, reverse=True)
        self._cue = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")

    def commands_in(self, text: str) -> set[str]:
        found = self._cue.findall(" ".join(split_words(text)))
        return {command for phrase in found for command in self._commands[phrase]}

    def numbers_in(self, text: str) -> dict[float, bool]:
        """Each, with whether it is one to go to, and not by."""
        words, found, at = split_words(text), {}, 0
        while at < len(words):
            numbers = self._language.numbers.read(MatchAttempt(words), at)
            whole = max((x for x in numbers if x.end != RAN_OUT), key=lambda x: x.end, default=None)
            if whole:
                found[float(whole.value)] = bool(at) and words[at - 1] in self._towards
            elif words[at] in self._data["amounts"]:
                found[float(self._data["amounts"][words[at]])] = True
            at = whole.end if whole else at + 1
        return found

    def bear_out(self, text: str, choices: Sequence[Choice]) -> bool:
        """Every choice has its ground, and no number is left over that would have mattered."""
        named = self.numbers_in(" ".join(one.target.label for one in choices))
        used = {one.value for one in choices} | named.keys()
        used |= self.numbers_in(" ".join(str(one.value) for one in choices)).keys()
        return self.numbers_in(text).keys() <= used and all(
            self._bears_out(self._clause(text, one), one) for one in choices
        )

    def _clause(self, text: str, choice: Choice) -> str:
        """The one that names its target. In "kill the fan and the lamp", the verb carries on."""
        verb = ""
        for clause in self._patterns["between"].split(text):
            has_verb = self.commands_in(clause) or self.numbers_in(clause)
            if choice.target.words <= set(self._language.stems(clause)):
                return clause if has_verb else f"{verb} {clause}" if verb else text
            verb = clause if has_verb else verb
        return text

    def _bears_out(self, clause: str, choice: Choice) -> bool:
        (target, command, value), stems = choice, self._language.stems
        if not target.is_grounded or self._patterns["statement"].match(clause):
            return False
        said = self.commands_in(clause)
        if isinstance(value, str):
            return set(stems(value)) <= set(stems(clause)) and "off" not in said
        if value is not None:
            is_a_goal = self.numbers_in(clause).get(value)
            is_relative = not (is_a_goal or said.isdisjoint({UP, DOWN}))
            return is_a_goal is not None and not is_relative and "off" not in said
        is_torn = any(command in pair and pair <= said for pair in OPPOSITES)
        return command in said and not is_torn
