"""Words are matched without their accents, but a voice and a recogniser need them back."""

import re
from collections import Counter
from functools import cache

from roomtone_hub.language.hassil_format import with_whole_words
from roomtone_hub.language.wording import ENGLISH
from roomtone_hub.support.words import folded

_NO_WORDS = re.compile(r"<[^>]*>|\{[^}]*\}")


@cache
def accented_words(code: str) -> dict[str, str]:
    """By its plain form, each word of the language's house commands, as it is mostly written."""
    counts, others = _counts(code), participles(code).values()
    # Templates also allow for a recogniser that leaves accents out, so those win a tie.
    rarest_first = sorted(counts, key=lambda word: (counts[word], not word.isascii()))
    return {folded(word): word for word in rarest_first if word not in others}


@cache
def participles(code: str) -> dict[str, str]:
    """An accent on the last letter makes another word: "allume" opens a command, "allumé" not."""
    words = _counts(code)
    accented = (word for word in words if len(word) > 2 and folded(word[-1]) != word[-1])
    return {folded(word): word for word in accented if word[:-1] + folded(word[-1]) in words}


@cache
def _counts(code: str) -> Counter[str]:
    if code == ENGLISH:
        return Counter()
    from home_assistant_intents import get_intents

    data = get_intents(code) or {}
    blocks = (block for intent in data["intents"].values() for block in intent["data"])
    values = (one for listed in data["lists"].values() for one in listed.get("values", ()))
    templates = [
        *(template for block in blocks for template in block["sentences"]),
        *data["expansion_rules"].values(),
        *(one["in"] for one in values),
    ]
    text = with_whole_words(_NO_WORDS.sub(" ", " ".join(templates))).lower()
    return Counter(re.findall(r"\w+", text))
