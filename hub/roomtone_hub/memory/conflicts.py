"""Whether a new fact repeats or corrects an old one.

Likeness decides nothing here: "Anna's birthday is in May" is very like "Ben's birthday is in May".
A fact replaces another only if both give a value to the same subject, which can have only one.
"""

from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from roomtone_hub.memory.words import (
    PATTERNS,
    WORDS,
    is_correction,
    is_negative,
    plain_words,
    stem,
)


class Relation(Enum):
    SAME = auto()
    CORRECTS = auto()
    MAY_CORRECT = auto()  # "the party is on Friday" and "the party is at Jo's"
    UNRELATED = auto()


class _Claim(NamedTuple):
    subject: tuple[str, ...]
    verb: str
    value: tuple[str, ...]


def relation(new: str, old: str) -> Relation:
    if _gist(new) == _gist(old):
        return Relation.SAME
    if is_negative(new) or is_negative(old):
        if _affirmed(new) != _affirmed(old):
            return Relation.UNRELATED
        return Relation.SAME if is_negative(new) == is_negative(old) else Relation.CORRECTS
    ours, theirs = _claim(new), _claim(old)
    if not ours or not theirs:
        return Relation.MAY_CORRECT if _differ_in_numbers(new, old) else Relation.UNRELATED
    if _bare(ours.subject) != _bare(theirs.subject) or ours.verb != theirs.verb:
        return Relation.UNRELATED
    if (slot := _only_one(ours)) and slot == _only_one(theirs):
        return Relation.CORRECTS
    if _differ_in_numbers(new, old) or _may_be_rivals(ours, theirs, is_correction(new)):
        return Relation.MAY_CORRECT
    return Relation.UNRELATED


def is_personal(text: str) -> bool:
    """It is true of one speaker, as "my birthday is in May" is and "I hid the key" is not."""
    claim = _claim(text)
    return not {"i", "my"}.isdisjoint(claim.subject if claim else plain_words(text))


def is_about_the_speaker(text: str) -> bool | None:
    """Return None if no subject can be made out."""
    if not (claim := _claim(text, as_placed=False)):
        return None
    subject = set(claim.subject)
    return bool(subject & {"i", "we"}) and subject.isdisjoint(WORDS["definite"])


def _gist(text: str) -> list[str]:
    """Order matters: "Sam owes Jo" is not "Jo owes Sam"."""
    return [word for word in plain_words(text) if word not in WORDS["articles"]]


def _affirmed(text: str) -> list[str]:
    aside = WORDS["negations"] | WORDS["correcting"] | {"do", "does", "any", "more"}
    return [stem("is" if word == "are" else word) for word in _gist(text) if word not in aside]


def _differ_in_numbers(new: str, old: str) -> bool:
    """Or in dates. One at the start is part of the subject, as in "box 2 holds books"."""
    ours, theirs = (
        [word for word in _gist(text) if word not in WORDS["correcting"]] for text in (new, old)
    )
    return (
        len(ours) == len(theirs)
        and ours[:2] == theirs[:2]
        and all(
            pair[0] == pair[1] or all(map(_is_numeric, pair))
            for pair in zip(ours, theirs, strict=True)
        )
    )


def _may_be_rivals(ours: _Claim, theirs: _Claim, says_it_changed: bool) -> bool:
    are_alike = _form(ours) == _form(theirs) != ""
    if ours.verb != "is":
        is_home = ours.verb == stem("live")
        return is_home or (not _is_open(ours) and (are_alike or says_it_changed))
    if are_alike or _is_attribute(ours.subject) or _only_one(ours) == "place":
        return True
    if _is_somewhere(ours.value) and _is_somewhere(theirs.value):
        return True
    return (  # "my doctor is Dr Shah", and then "my doctor is Dr Lee" or "is now Ann Lee"
        ours.subject[0] in WORDS["definite"]
        and len(ours.value) == len(theirs.value)
        and (says_it_changed or ours.value[:1] == theirs.value[:1])
    )


def _is_open(claim: _Claim) -> bool:
    """ "I am" and "I like" go with many values at once, whatever else has changed."""
    return claim.verb in map(stem, WORDS["open_verbs"])


def _bare(subject: tuple[str, ...]) -> list[str]:
    """ "The" and "our" are one owner, but "my" is another. A new car stands beside the old."""
    aside = ("the", "our", "new") if _is_attribute(subject) else ("the", "our")
    return [word for word in subject if word not in aside]


def _claim(text: str, as_placed: bool = True) -> _Claim | None:
    sentence = " ".join(word for word in plain_words(text) if word not in ("now", "actually"))
    sentence = PATTERNS["changed_to"].sub("is", sentence)
    if as_placed and (placed := PATTERNS["placed"].match(sentence)):
        return _Claim(tuple(placed["what"].split()), "is", tuple(placed["where"].split()))
    words = sentence.split()
    for at, word in enumerate(words[1:], start=1):
        if word in WORDS["verbs"] and words[at - 1] not in WORDS["definite"]:
            if word not in WORDS["being"] and not WORDS["being"].isdisjoint(words[at:]):
                continue  # a noun, as in "my old work number is"
            verb = "is" if word in WORDS["being"] else stem(word)
            return _Claim(tuple(words[:at]), verb, tuple(words[at + 1 :]))
    return None


def _only_one(claim: _Claim) -> str:
    """What kind of value it gives, if its subject can have only one of that kind."""
    subject, value = claim.subject, claim.value
    if not value or subject[0] in WORDS["indefinite"]:
        return ""
    if any(word.removesuffix("s") in WORDS["several"] for word in subject):
        return ""
    if claim.verb == stem("live"):
        return "town" if value[0] == "in" and len(value) == 2 else ""
    if claim.verb != "is":
        return ""
    if _is_attribute(subject):
        return _shape(claim)
    is_person = subject[-1] in WORDS["people"] or len(subject) == 1
    return "place" if _names_a_location(value) and not is_person else ""


def _names_a_location(value: tuple[str, ...]) -> bool:
    """By the noun that its first phrase ends in: "in the top drawer of the desk"."""
    ends_it = WORDS["places"] | {"of", "with", "for", "to"}
    noun = [*takewhile(lambda word: word not in ends_it, value[1:])][-1:]
    return _is_somewhere(value) and not WORDS["locations"].isdisjoint(noun)


def _is_somewhere(value: tuple[str, ...]) -> bool:
    return bool(WORDS["places"] & {*value[:1]} and WORDS["definite"] & {*value[1:2]})


def _is_attribute(subject: tuple[str, ...]) -> bool:
    return subject[-1] in WORDS["attributes"] or "favourite" in subject


def _shape(claim: _Claim) -> str:
    """Of "the password is ...", "case sensitive" and "on the router" are remarks, and no values."""
    telling = [word for word in claim.value if word not in WORDS["small"]]
    if telling and all(map(_is_numeric, telling)):
        return "number"
    word, *more = claim.value
    if more or word in WORDS["remarking"] or PATTERNS["participle"].fullmatch(word):
        return ""
    return "" if word.isalpha() and WORDS["worded"].isdisjoint(claim.subject) else "word"


def _is_numeric(word: str) -> bool:
    is_figure = word.lstrip("$£€")[:1].isdigit()
    return is_figure or word.removesuffix("s") in WORDS["dates"] or word in WORDS["digits"]


def _form(claim: _Claim) -> str:
    """Values that start alike, such as two with "on" or two numbers, may be rivals."""
    first = claim.value[0] if claim.value else ""
    if first and _is_numeric(first):
        return "number"
    return first if first in WORDS["places"] or first in ("called", "named") else ""
