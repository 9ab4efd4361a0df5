"""Picking facts out of what someone said. The LLM proposes, and rules decide."""

from pydantic import BaseModel, Field

from roomtone_hub.memory.conflicts import Conflicts
from roomtone_hub.memory.facts import MOST_CHARACTERS
from roomtone_hub.memory.words import MemoryWords

MOST_FROM_ONE_TURN = 5


class Proposal(BaseModel):
    fact: str = Field(max_length=MOST_CHARACTERS)


class Proposals(BaseModel):
    facts: list[Proposal] = Field(max_length=MOST_FROM_ONE_TURN)


def messages_for(said: str, words: MemoryWords) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": words.wording.phrase("extract")},
        {"role": "user", "content": said},
    ]


def was_stated(fact: str, said: str, words: MemoryWords) -> bool:
    """A model may invent a name, mistake who is meant, or lose a "not"."""
    stated, heard = set(words.key_words(fact)), set(words.key_words(said))
    if stated.isdisjoint(heard) or words.statements_in(fact) != fact:
        return False
    if not heard.union(words.key_words(words.wording.data["rewordings"])) >= stated:
        return False
    clauses = words.patterns["between_clauses"].split(said)
    clause = max(clauses, key=lambda clause: len(stated.intersection(words.key_words(clause))))
    is_about_the_speaker = Conflicts(words).is_about_the_speaker
    if is_about_the_speaker(fact) and is_about_the_speaker(clause) is False:
        return False
    return words.is_negative(fact) == words.is_negative(clause)
