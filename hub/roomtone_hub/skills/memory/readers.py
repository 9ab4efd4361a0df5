"""The slots of memory's sentences. Each leaves alone the words that another skill should have."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from roomtone_hub.language.free_text import (
    TEXT_COST,
    WrittenWord,
    accented,
    answer_reader,
    as_written,
    but_last,
    read_the_rest,
)
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Reader
from roomtone_hub.memory.words import MemoryWords, memory_words
from roomtone_hub.support.words import split_words


def memory_readers(
    language: Language, wording: Wording, people: Callable[[], Collection[str]]
) -> Mapping[str, Reader]:
    words, memory = wording.words, memory_words(language)
    errand = re.compile(wording.data["patterns"]["errand"])

    def the_rest(fits: Callable[[Sequence[str]], bool]) -> Reader:
        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            if fits(reading.words[at:]):
                for end, text, cost in read_the_rest(reading, at):
                    yield Found(end, text + _password_ending(reading.words[-1]), cost)

        return read

    def is_the_speaker(rest: Sequence[str]) -> bool:
        return len(rest) == 1 and rest[0] in memory.lists["speaker_as_object"]

    def is_topic(rest: Sequence[str]) -> bool:
        is_free = words["others"].isdisjoint(rest) or is_lookalike(rest)
        return is_free and not is_the_speaker(rest)

    def is_lookalike(rest: Sequence[str]) -> bool:
        """ "The alarm code" is no alarm."""
        return any(one in words["others"] and two in words["codes"] for one, two in pairwise(rest))

    def is_fact(rest: Sequence[str]) -> bool:
        return not errand.search(" ".join(rest))

    def is_statement(rest: Sequence[str]) -> bool:
        if len(rest) < 3 or rest[0] in words["no_fact_starts"] or not is_fact(rest):
            return False
        return rest[0] in memory.lists["first_person"] - memory.lists["definite"] or any(
            _is_a_verb(word, before, memory) for before, word in pairwise(rest[:-1])
        )

    def read_fact(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for end, clause, cost in the_rest(is_fact)(reading, at):
            fits = ((re.fullmatch(one, clause), to) for one, to in wording.data["as_a_sentence"])
            yield Found(end, next((found.expand(to) for found, to in fits if found), clause), cost)

    def read_opening_statement(reading: MatchAttempt, at: int) -> Iterator[Found]:
        statement, ending = reading.words[at:-2], " ".join(reading.words[-2:])
        if ending == wording.data["afterthought"] and is_statement(statement):
            if memory.is_question(" ".join(statement)) or statement[0] in memory.lists["ordering"]:
                return
            yield Found(at + len(statement), as_written(statement), TEXT_COST * len(statement))

    def read_opening(reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Up to the "from" of "from your memory"."""
        for end in range(max(at + 1, len(reading.words) - 4), len(reading.words) - 1):
            if memory.key_words(text := as_written(reading.words[at:end])):
                yield Found(end, text, TEXT_COST * (end - at))

    def read_person(reading: MatchAttempt, at: int) -> Iterator[Found]:
        for person in people():
            name = split_words(person)
            if name and list(reading.words[at : at + len(name)]) == name:
                yield Found(at + len(name), person, 0)

    def read_new_name(reading: MatchAttempt, at: int) -> Iterator[Found]:
        yield from read_person(reading, at)
        if (word := reading.words[at]).isalpha() and word not in language.never_names:
            yield Found(at + 1, accented(word), UNKNOWN_COST)

    return {
        "text": the_rest(lambda rest: not is_the_speaker(rest)),
        "fact": read_fact,
        "answer": answer_reader(language),
        "statement": the_rest(is_statement),
        "opening_statement": read_opening_statement,
        "opening": read_opening,
        "lookalike": the_rest(is_lookalike),
        "topic": the_rest(is_topic),
        "topic_but_last": but_last(the_rest(is_topic)),
        "own_topic": the_rest(lambda rest: rest[0] in memory.lists["own"] and is_topic(rest)),
        "definite_topic": the_rest(
            lambda rest: len(rest) > 1 and rest[0] in memory.lists["definite"] and is_topic(rest)
        ),
        "person": read_person,
        "new_name": read_new_name,
    }


def _is_a_verb(word: str, before: str, memory: MemoryWords) -> bool:
    if word in memory.lists["verbs"]:
        return before not in memory.lists["definite"]
    return (
        word.endswith(tuple(memory.wording.data["verb_endings"]))
        and before not in memory.lists["small"]
    )


def _password_ending(last: str) -> str:
    """The "!" of "hunter2!" is no punctuation."""
    written = last.source[0] if isinstance(last, WrittenWord) else ""
    mixed = any(map(str.isdigit, written)) and any(map(str.isalpha, written))
    return "!" * (len(written) - len(written.rstrip("!"))) if mixed else ""
