import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kit.text_home import dry

plan = dry().plan

SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
TENS = "- - twenty thirty forty fifty sixty seventy eighty ninety"
UNITS = {3600: ["hour", "hours", "hr"], 60: ["minute", "minutes", "min"], 1: ["seconds", "sec"]}


def seconds_of(text):
    steps = plan(text, "hall").steps
    return steps[0].seconds if steps else None


def spelled(number, dash, conjunction):
    if number < 20:
        return SMALL.split()[number]
    if number < 100:
        head, rest, between = TENS.split()[number // 10], number % 10, dash
    else:
        head, rest, between = f"{SMALL.split()[number // 100]} hundred", number % 100, conjunction
    return head + between + spelled(rest, dash, conjunction) if rest else head


@st.composite
def durations(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    parts, total = [], 0
    for size in sorted(draw(st.sets(st.sampled_from(list(UNITS)), min_size=1)), reverse=True):
        number = draw(st.integers(1, 120 if size == 3600 else 999))
        amount = pick(str(number), spelled(number, pick(" ", "-"), pick(" ", " and ")))
        half = size > 1 and draw(st.booleans())
        if half:
            amount += (
                pick(".5", " 1/2", "\u00bd")
                if amount.isdigit()
                else pick(" and a half", " point five")
            )
        parts.append(amount + pick(" ", "-") + pick(*UNITS[size]))
        total += number * size + half * size // 2
    return pick(" ", " and ", ", ").join(parts), total


@settings(max_examples=500)
@given(durations(), st.sampled_from(["Set a timer for {}.", "start a {} timer", "ADD {}"]))
def test_every_spelling_is_exact(duration, sentence):
    words, seconds = duration
    assert seconds_of(sentence.format(words)) == seconds


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("half an hour", 1800),
        ("an hour and a quarter", 4500),
        ("three quarters of an hour", 2700),
        ("a minute and a half", 90),
        ("a hundred and twenty seconds", 120),
        (".5 hours", 1800),
        ("1,000 seconds", 1000),
        ("1h30m", 5400),
        ("2 days", 172800),
    ],
)
def test_idioms(words, seconds):
    assert seconds_of(f"set a timer for {words}") == seconds


REFUSED = """-5 minutes|\u22125 minutes|5-10 minutes|5 or 10 minutes|2,5 minutes
1:30 minutes|0 minutes
2.5 seconds|twenty 5 minutes|five twenty minutes|a few minutes|5 minutes 2 hours|5\u00b2 minutes
9 days|two thousand seconds|1e3 seconds|1/3 hour|5 minutes tomorrow|99999999999999999999 hours"""


@pytest.mark.parametrize("words", REFUSED.replace("\n", "|").split("|"))
def test_what_is_not_exact_is_refused(words):
    assert seconds_of(f"set a timer for {words}") is None
    assert seconds_of(f"set a {words} timer") is None


def test_a_second_timer_is_another_timer():
    assert seconds_of("set a second timer") is None
    assert seconds_of("set a second timer for 5 minutes") == 300
