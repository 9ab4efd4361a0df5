"""Picking facts out of what someone said. The LLM proposes, and rules decide."""

from pydantic import BaseModel, Field

from roomtone_hub.memory.conflicts import is_about_the_speaker
from roomtone_hub.memory.facts import MOST_CHARACTERS
from roomtone_hub.memory.words import (
    PATTERNS,
    WORDING,
    is_negative,
    key_words,
    statements_in,
)

MOST_FROM_ONE_TURN = 5


class Proposal(BaseModel):
    fact: str = Field(max_length=MOST_CHARACTERS)


class Proposals(BaseModel):
    facts: list[Proposal] = Field(max_length=MOST_FROM_ONE_TURN)


def messages_for(said: str) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": WORDING.phrase("extract")},
        {"role": "user", "content": said},
    ]


def was_stated(fact: str, said: str) -> bool:
    """A model may invent a name, mistake who is meant, or lose a "not"."""
    words, heard = key_words(fact), set(key_words(said))
    if not words or statements_in(fact) != fact:
        return False
    added = [word for word in words if word not in heard]
    rewordings = set(key_words(WORDING.data["rewordings"]))
    if len(added) == len(words) or not rewordings.issuperset(added):
        return False
    clause = _closest_clause(said, set(words))
    if is_about_the_speaker(fact) and is_about_the_speaker(clause) is False:
        return False
    return is_negative(fact) == is_negative(clause)


def _closest_clause(said: str, words: set[str]) -> str:
    clauses: list[str] = PATTERNS["between_clauses"].split(said)
    return max(clauses, key=lambda clause: len(words.intersection(key_words(clause))))
