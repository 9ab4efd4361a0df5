"""Read one word as two, as German writes "living room light": "Wohnzimmerlicht"."""

from collections.abc import Iterator

from roomtone_hub.language.patterns import (
    MISHEARD_COST,
    Captured,
    Found,
    MatchAttempt,
    Pattern,
    Read,
    Rule,
    whole_match,
)

SHORTEST_HALF = 2  # letters, as in "WC" and "TV"
LONGEST = 40


def compound(name: str, first: Pattern, second: Pattern) -> Pattern:
    """It costs a little, so that a thing which bears the whole word as its name comes first."""

    def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
        word = reading.words[at]
        if len(word) > LONGEST:
            return
        for cut in range(SHORTEST_HALF, len(word) - SHORTEST_HALF + 1):
            tail = whole_match(second, [word[cut:]])
            if tail and not tail.cost and (head := whole_match(first, [word[:cut]])):
                yield Found(at + 1, head.slots + tail.slots, head.cost + MISHEARD_COST)

    return Captured(Rule(Read(name, read)), lambda slots: slots[0].value)
