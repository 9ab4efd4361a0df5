"""The matcher's short cuts must give what trying everything would."""

import random

from roomtone_hub.language.hassil_format import Scope
from roomtone_hub.language.language import load_language
from roomtone_hub.language.letters import LetterAttempt, LetterCompiler, Letters, Sieve
from roomtone_hub.language.patterns import RAN_OUT, MatchAttempt
from roomtone_hub.language.templates import Templates

WORDS = ["on", "one", "no", "lamp"]


def template_and_sentences(dice, depth=3):
    if not depth or dice.random() < 0.2:
        return (word := dice.choice(WORDS)), {(word,)}
    (left, lefts), (right, rights) = (template_and_sentences(dice, depth - 1) for _ in "ab")
    joined = {one + other for one in lefts for other in rights}
    return dice.choice(
        [
            (f"({left}|{right})", lefts | rights),
            (f"{left} {right}", joined),
            (f"[{left}] {right}", joined | rights),
            (f"{left} [{right}]", joined | lefts),
        ]
    )


def some_words(dice):
    return tuple(dice.choices(WORDS, k=dice.randint(1, 4)))


def test_a_pattern_finds_every_end_and_every_start_however_often_it_is_used():
    dice = random.Random(1)
    for _ in range(100):
        template, sentences = template_and_sentences(dice)
        pattern = Templates({}, {}).compile(template)
        for words in (some_words(dice) for _ in range(20)):
            ends = {len(one) for one in sentences if words[: len(one)] == one}
            if any(len(one) > len(words) and one[: len(words)] == words for one in sentences):
                ends.add(RAN_OUT)
            assert {one.end for one in pattern.match(MatchAttempt(words), 0)} == ends, template


def test_the_sieve_rules_out_only_patterns_that_cannot_match():
    dice, compiler = random.Random(2), LetterCompiler(load_language(), [], Scope())
    templates = dict.fromkeys(template_and_sentences(dice)[0] for _ in range(60))
    patterns = [(one, compiler.compile(one)) for one in templates]
    sieve = Sieve(patterns)
    for letters in (Letters.of(" ".join(some_words(dice))) for _ in range(50)):
        attempt = LetterAttempt(letters.plain, letters=letters, names={})

        def matching(some, attempt=attempt):
            return [name for name, one in some if any(m.end > 0 for m in one.match(attempt, 0))]

        assert matching(sieve.passing(letters.plain)) == matching(patterns)
    assert not sieve.passing("fan")


def test_choices_that_touch_are_one_word():
    pattern = Templates({}, {}).compile("(lamp|light)[s] (on|off)(line|side)")

    def fits(text):
        words = text.split()
        return len(words) in {one.end for one in pattern.match(MatchAttempt(words), 0)}

    assert fits("lamps online")
    assert fits("light offside")
    assert not fits("lamp s online")
    assert not fits("lamp on line")
