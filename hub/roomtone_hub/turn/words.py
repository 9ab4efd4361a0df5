"""Telling a command from the wake word, from noises and from our own voice, by their words."""

import re

from rapidfuzz import fuzz

from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words

_WRITTEN_WORD = re.compile(r"[\w']+")

SOUNDS_ALIKE = 75  # of 100
ECHO_ALIKE = 85
MAX_WORDS_BEFORE_WAKE_WORD = 6


def plain(text: str) -> str:
    return " ".join(word for word in split_words(text) if word[-1].isalnum())


def is_noise(text: str, language: Language, was_surely_speech: bool = False) -> bool:
    data = language.wording_of(__file__).data
    if was_surely_speech and plain(text) in data["also_said"]:
        return False
    noises = "|".join(sorted(data["noises"], key=len, reverse=True))
    return re.fullmatch(f"(?:(?:{noises}) )*+", f"{plain(text)} ".lstrip()) is not None


def stop_word(language: Language) -> str:
    return str(language.wording_of(__file__).data["stop"])


def call_endings(language: Language) -> list[str]:
    """What people say to end a call. The first is a sentence of the grammar."""
    return list(language.wording_of(__file__).data["ends_a_call"])


def takes_leave(text: str, language: Language) -> bool:
    data = language.wording_of(__file__).data
    return plain(text) in map(plain, [*data["ends_a_call"], *data["farewells"]])


def is_echo(text: str, playing: str) -> bool:
    """Tell whether these words are just a piece of what the speaker is playing."""
    heard, said = plain(text), plain(playing)
    all_ours = all(_has_word_like(word, said) for word in heard.split())  # "off" is not "on"
    return all_ours and fuzz.partial_ratio(f" {heard} ", f" {said} ") >= ECHO_ALIKE


def are_alike(one: str, other: str) -> bool:
    """As two rooms' hearings of one sentence are."""
    return fuzz.ratio(plain(one), plain(other)) >= ECHO_ALIKE


def mentions(text: str, wake_word: str) -> bool:
    """The name decides: a detector fires on "Jarvis" with or without its "hey"."""
    name = plain(wake_word).rstrip("0123456789. ").rpartition(" ")[2]  # models get numbered
    return _has_word_like(name, plain(text))


def after_wake_word(text: str, wake_word: str, is_in_audio: bool) -> str:
    """Drop the wake word, and a TV's words before it. Other audio can only have its very end."""
    reach = len(wake_word.split()) + (MAX_WORDS_BEFORE_WAKE_WORD if is_in_audio else 0)
    for word in list(_WRITTEN_WORD.finditer(text))[:reach]:
        if mentions(word[0], wake_word):
            return text[word.end() :].lstrip(" ,.!?:;-")
    return text


def _has_word_like(word: str, plain_text: str) -> bool:
    return any(fuzz.ratio(word, other) >= SOUNDS_ALIKE for other in plain_text.split())
