"""Whether a new fact repeats or corrects an old one.

Likeness decides nothing here: "Anna's birthday is in May" is very like "Ben's birthday is in May".
A fact replaces another only if both give a value to the same subject, which can have only one.
"""

from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from roomtone_hub.memory.words import MemoryWords


class Relation(Enum):
    SAME = auto()
    CORRECTS = auto()
    MAY_CORRECT = auto()  # "the party is on Friday" and "the party is at Jo's"
    UNRELATED = auto()


class _Claim(NamedTuple):
    subject: tuple[str, ...]
    verb: str
    value: tuple[str, ...]


class Conflicts:
    def __init__(self, words: MemoryWords) -> None:
        self._words, self._lists, self._be = words, words.lists, str(words.wording.data["be"])

    def relation(self, new: str, old: str) -> Relation:
        if self._gist(new) == self._gist(old):
            return Relation.SAME
        if self._words.is_negative(new) or self._words.is_negative(old):
            if self._affirmed(new) != self._affirmed(old):
                return Relation.UNRELATED
            return (
                Relation.SAME
                if self._words.is_negative(new) == self._words.is_negative(old)
                else Relation.CORRECTS
            )
        ours, theirs = self._claim(new), self._claim(old)
        if not ours or not theirs:
            return Relation.MAY_CORRECT if self._differ_in_numbers(new, old) else Relation.UNRELATED
        if self._bare(ours.subject) != self._bare(theirs.subject) or ours.verb != theirs.verb:
            return Relation.UNRELATED
        if (slot := self._only_one(ours)) and slot == self._only_one(theirs):
            return Relation.CORRECTS
        if self._differ_in_numbers(new, old) or self._may_be_rivals(
            ours, theirs, self._words.is_correction(new)
        ):
            return Relation.MAY_CORRECT
        return Relation.UNRELATED

    def is_personal(self, text: str) -> bool:
        """It is true of one speaker, as "my birthday is in May" is and "I hid the key" is not."""
        claim = self._claim(text)
        return not self._lists["speaker_alone"].isdisjoint(
            claim.subject if claim else self._words.as_typed(text)
        )

    def is_about_the_speaker(self, text: str) -> bool | None:
        """Return None if no subject can be made out."""
        if not (claim := self._claim(text, as_placed=False)):
            return None
        subject = set(claim.subject)
        return bool(subject & self._lists["speakers"]) and subject.isdisjoint(
            self._lists["definite"]
        )

    def _gist(self, text: str) -> list[str]:
        """Order matters: "Sam owes Jo" is not "Jo owes Sam"."""
        return [word for word in self._words.as_typed(text) if word not in self._lists["articles"]]

    def _affirmed(self, text: str) -> list[str]:
        aside = (
            self._lists["negations"] | self._lists["correcting"] | self._lists["around_a_negation"]
        )
        return [self._verb(word) for word in self._gist(text) if word not in aside]

    def _differ_in_numbers(self, new: str, old: str) -> bool:
        """Or in dates. One at the start is part of the subject, as in "box 2 holds books"."""
        ours, theirs = (
            [word for word in self._gist(text) if word not in self._lists["correcting"]]
            for text in (new, old)
        )
        return (
            len(ours) == len(theirs)
            and ours[:2] == theirs[:2]
            and all(
                pair[0] == pair[1] or all(map(self._is_numeric, pair))
                for pair in zip(ours, theirs, strict=True)
            )
        )

    def _may_be_rivals(self, ours: _Claim, theirs: _Claim, says_it_changed: bool) -> bool:
        are_alike = self._form(ours) == self._form(theirs) != ""
        if ours.verb != self._be:
            is_home = ours.verb in map(self._words.stem, self._lists["living"])
            return is_home or (not self._is_open(ours) and (are_alike or says_it_changed))
        if are_alike or self._is_attribute(ours.subject) or self._only_one(ours) == "place":
            return True
        if self._is_somewhere(ours.value) and self._is_somewhere(theirs.value):
            return True
        return (  # "my doctor is Dr Shah", and then "my doctor is Dr Lee" or "is now Ann Lee"
            ours.subject[0] in self._lists["definite"]
            and len(ours.value) == len(theirs.value)
            and (says_it_changed or ours.value[:1] == theirs.value[:1])
        )

    def _is_open(self, claim: _Claim) -> bool:
        """ "I am" and "I like" go with many values at once, whatever else has changed."""
        return claim.verb in map(self._words.stem, self._lists["open_verbs"])

    def _bare(self, subject: tuple[str, ...]) -> list[str]:
        """A new password takes the place of the old, but a new car stands beside it."""
        aside = self._lists["household"].union(
            self._lists["new"] if self._is_attribute(subject) else ()
        )
        return [word for word in subject if word not in aside]

    def _claim(self, text: str, as_placed: bool = True) -> _Claim | None:
        sentence = " ".join(
            word for word in self._words.as_typed(text) if word not in self._lists["fillers"]
        )
        sentence = self._words.patterns["changed_to"].sub(self._be, sentence)
        if as_placed and (placed := self._words.patterns["placed"].match(sentence)):
            return _Claim(tuple(placed["what"].split()), self._be, tuple(placed["where"].split()))
        words = sentence.split()
        for at, word in enumerate(words[1:], start=1):
            if word in self._lists["verbs"] and words[at - 1] not in self._lists["definite"]:
                if word not in self._lists["being"] and not self._lists["being"].isdisjoint(
                    words[at:]
                ):
                    continue  # a noun, as in "my old work number is"
                return _Claim(tuple(words[:at]), self._verb(word), tuple(words[at + 1 :]))
        return None

    def _verb(self, word: str) -> str:
        return self._be if word in self._lists["being"] else self._words.stem(word)

    def _only_one(self, claim: _Claim) -> str:
        """What kind of value it gives, if its subject can have only one of that kind."""
        subject, value = claim.subject, claim.value
        if not value or subject[0] in self._lists["indefinite"]:
            return ""
        if any(self._words.singular(word) in self._lists["several"] for word in subject):
            return ""
        if claim.verb in map(self._words.stem, self._lists["living"]):
            return "town" if value[0] in self._lists["in_a_town"] and len(value) == 2 else ""
        if claim.verb != self._be:
            return ""
        if self._is_attribute(subject):
            return self._shape(claim)
        is_person = subject[-1] in self._lists["people"] or len(subject) == 1
        return "place" if self._names_a_location(value) and not is_person else ""

    def _names_a_location(self, value: tuple[str, ...]) -> bool:
        """By the noun that its first phrase ends in: "in the top drawer of the desk"."""
        ends_it = self._lists["places"] | self._lists["after_a_noun"]
        noun = [*takewhile(lambda word: word not in ends_it, value[1:])][-1:]
        return self._is_somewhere(value) and not self._lists["locations"].isdisjoint(noun)

    def _is_somewhere(self, value: tuple[str, ...]) -> bool:
        return bool(
            self._lists["places"] & {*value[:1]} and self._lists["definite"] & {*value[1:2]}
        )

    def _is_attribute(self, subject: tuple[str, ...]) -> bool:
        return subject[-1] in self._lists["attributes"] or bool(
            self._lists["favourite"] & {*subject}
        )

    def _shape(self, claim: _Claim) -> str:
        """Of a password, "case sensitive" and "on the router" are remarks, and no values."""
        telling = [word for word in claim.value if word not in self._lists["small"]]
        if telling and all(map(self._is_numeric, telling)):
            return "number"
        word, *more = claim.value
        if (
            more
            or word in self._lists["remarking"]
            or self._words.patterns["participle"].fullmatch(word)
        ):
            return ""
        return "" if word.isalpha() and self._lists["worded"].isdisjoint(claim.subject) else "word"

    def _is_numeric(self, word: str) -> bool:
        is_figure = word.lstrip("$£€")[:1].isdigit()
        return (
            is_figure
            or self._words.singular(word) in self._lists["dates"]
            or word in self._lists["digits"]
        )

    def _form(self, claim: _Claim) -> str:
        """Values that start alike, such as two with "on" or two numbers, may be rivals."""
        first = claim.value[0] if claim.value else ""
        if first and self._is_numeric(first):
            return "number"
        return first if first in self._lists["places"] | self._lists["naming"] else ""
