"""The apostrophes and hyphens that join a language's words, which the grammar reads as spaces."""

import re

_ELIDES = ("fr", "it", "ca")
_VOWEL = "[aeiouhàâéèêîôœ]"
_SHORT = r"(?<![\w'-])(?<!\d )(\w*qu|[cdjlmnst]|\w*ll|aujourd)"
_FRENCH_PRONOUN = r"(?:ils?|elles?|ce|nous|moi|toi|t)\b"
_FRENCH_VERB = r"\b(est|sont|sommes|fait|donnes?|dis|tais|(?:reste|a)(?= t\b))"


def as_written(text: str, language: str) -> str:
    """The words "l entrée" are "l'entrée". A last "l" has its apostrophe too."""
    if language == "fr":
        text = re.sub(rf"(?i){_FRENCH_VERB}-? (?={_FRENCH_PRONOUN})", r"\1-", text)
        text = re.sub(r"(?i)\b(?:(n)e|(l)[ea]) (?=[aeiouéèê])", r"\1\2'", text)
        text = re.sub(r"-t-? (?=il|elle)", "-t-", text)
    if language in _ELIDES:
        text = re.sub(rf"(?i){_SHORT}(?:'? (?={_VOWEL})|$)", r"\1'", text)
    return text


def may_follow_an_apostrophe(word: str, language: str) -> bool:
    return language in _ELIDES and bool(re.match(_VOWEL, word.lower()))


def may_follow_a_hyphen(word: str, language: str) -> bool:
    return language == "fr" and bool(re.fullmatch(_FRENCH_PRONOUN, word))
