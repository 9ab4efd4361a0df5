"""What a sentence is about, and what kind of sentence it is, judged by its words alone."""

import re

from roomtone_hub.language.language import Wording
from roomtone_hub.support.words import split_words

WORDING = Wording(__file__, "en")
WORDS = {name: frozenset(text.split()) for name, text in WORDING.data["words"].items()}
PATTERNS = {name: re.compile(text) for name, text in WORDING.data["patterns"].items()}

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_SAID_BACK: dict[str, str] = WORDING.data["said_back"]
_FIRST_PERSON = re.compile(
    rf"(?<![\w'.@-])(?:{'|'.join(sorted(_SAID_BACK, key=len, reverse=True))})(?![\w'@-])", re.I
)
_USUAL: dict[str, str] = WORDING.data["spellings"]
_UNUSUAL = re.compile(rf"\b(?:{'|'.join(_USUAL).replace(' ', '[ -]')})(?=s?\b)")
_ATTRIBUTE_IS = re.compile(rf"\b({'|'.join(WORDS['attributes'])})['\u2019]s\b")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def respelt(text: str) -> str:
    """In lower case, and with one spelling for "Wi-Fi" and "wifi"."""
    return _UNUSUAL.sub(lambda word: _USUAL[word[0].replace("-", " ")], text.lower())


def spellings_of(word: str) -> list[str]:
    return [word, *(other for other, usual in _USUAL.items() if usual == word.removesuffix("s"))]


def plain_words(text: str) -> list[str]:
    """Unlike `split_words`, this keeps "hunter_2" whole."""
    text = re.sub("['\u2019]", "", _ATTRIBUTE_IS.sub(r"\1 is", respelt(text)))
    tokens = (word.strip('.,;:!?"()') for word in text.split())
    words = (WORDING.data["contractions"].get(word, word) for word in tokens)
    return " ".join(words).split()


def stem(word: str) -> str:
    return _ENDING.sub("", word.removesuffix("s") if len(word) > 3 else word)


def key_words(text: str) -> list[str]:
    """The stems of the words that carry its meaning, in order."""
    return [stem(word) for word in split_words(respelt(text)) if word not in WORDS["small"]]


def is_question(text: str) -> bool:
    return "?" in text or not WORDS["asking"].isdisjoint(split_words(text)[:1])


def asks_for_a_fact(text: str) -> bool:
    return is_question(text) or bool(PATTERNS["request"].match(" ".join(split_words(text))))


def says_when(text: str) -> bool:
    words = {word.removesuffix("s") for word in split_words(text)}.union(split_words(text))
    return any(map(str.isdigit, text)) or bool(
        words & (WORDS["dates"] | WORDS["digits"] | WORDS["times"])
    )


def is_setting(text: str) -> bool:
    return bool(PATTERNS["setting"].search(" ".join(split_words(text))))


def holds_a_pin(text: str) -> bool:
    words = split_words(text)
    digits = sum(map(str.isdigit, text)) + sum(word in WORDS["digits"] for word in words)
    return digits >= 4 and bool(PATTERNS["pin"].search(" ".join(words)))


def is_errand(text: str) -> bool:
    return bool(PATTERNS["errand"].match(" ".join(plain_words(text))))


def is_negative(text: str) -> bool:
    return not WORDS["negations"].isdisjoint(split_words(text))


def is_correction(text: str) -> bool:
    return not WORDS["correcting"].isdisjoint(split_words(text))


def statements_in(text: str) -> str:
    """The text without its questions, orders and settings."""
    return " ".join(
        sentence
        for sentence in _SENTENCE_END.split(text)
        if not (is_question(sentence) or is_setting(sentence) or holds_a_pin(sentence))
        and WORDS["ordering"].isdisjoint(split_words(sentence)[:1])
    )


def in_first_person(text: str) -> bool:
    return not WORDS["first_person"].isdisjoint(split_words(text))


def said_back(text: str) -> str:
    """ "My car is red." as a clause for its speaker: "your car is red"."""

    def turned(word: re.Match[str]) -> str:
        is_initials = len(word[0]) > 1 and word[0].isupper()  # "US"
        return word[0] if is_initials else _SAID_BACK.get(word[0].lower(), word[0])

    first, space, rest = text.replace("\u2019", "'").rstrip(".").partition(" ")
    first = first.lower() if first.lower() in WORDS["articles"] else first
    return _FIRST_PERSON.sub(turned, first + space + rest)
