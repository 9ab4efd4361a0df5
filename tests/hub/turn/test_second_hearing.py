"""The toy transcriber is told what it writes, and which other sentences the audio fits."""

import pytest

from roomtone_hub.turn.listener import FREE_TEXT_PAUSE_MS
from roomtone_hub.understanding.sound_search import SoundSearch
from tests.kit.tones import questionable

ON, OFF = "turn on the hall lamp", "turn off the hall lamp"


async def hearing(home, written, nearly):
    home.engines.transcriber.nearly_hears = nearly
    await home.kitchen.say(written)
    return await home.kitchen.heard()


@pytest.mark.parametrize(
    ("written", "nearly"),
    [
        ("burn on the hall ramp", {ON: 2}),
        ("turn on the whole lamp", {ON: 1, OFF: 9}),
        ("turn on the bet room lights", {"turn on the bedroom lights": 0.5}),
        (OFF, {ON: -3}),
        ("i'm going to get some ice", {ON: -1}),  # nothing like it by sound
    ],
)
async def test_a_near_miss_that_the_audio_bears_out_is_taken(home, written, nearly):
    assert "turned on" in await hearing(home, written, nearly)
    assert len(home.lit()) == 1


@pytest.mark.parametrize(
    ("written", "waits_long"), [("burn on the hall lamp", False), ("turn on the hall ramp", True)]
)
async def test_a_mended_last_word_may_not_be_the_last(home, written, waits_long):
    assert "turned on" in await hearing(home, written, {ON: 1})
    (trace,) = await home.hub.traces.recent(1)
    assert (trace.timings_ms["decided"] >= FREE_TEXT_PAUSE_MS) is waits_long


@pytest.mark.parametrize(
    ("written", "nearly"),
    [
        ("burn on the hall ramp", {ON: 12}),
        ("don't turn on the hall lamp", {ON: 0.1}),
        ("who turned on the hall lamp", {ON: 0.1}),
        ("turn on the hall lamp if", {ON: 0.1}),
        ("no thing or error all at once", {"lights on": 3}),  # too short for so much speech
        ("sub the hall lamp", {"set the hall lamp": 0.1, "switch on the hall lamp": 3}),
        ("turn on the", {"turn on the lights": 0.1}),
        ("turn on the lights in there", {"turn on the lights in the": 1}),
        (ON, {"don't turn on the hall lamp": -3}),
    ],
)
async def test_no_command_is_invented(home, written, nearly):
    assert "did you mean" not in await hearing(home, written, nearly)
    assert home.lit() == set()


@pytest.mark.parametrize(
    ("written", "nearly"),
    [
        ("burn on the hall ramp", {ON: 8}),
        ("turn an the hall ramp", {ON: 1, OFF: 1.9}),
        (ON, {OFF: 0.4}),
        (ON, {"don't turn on the hall lamp": 0.4}),
        (ON, {"turn on the bedroom lamp": 0.1, "turn on the kitchen lamp": 0.1}),
        ("turn on the hall lamb", {}),  # a recogniser that cannot be questioned
    ],
)
async def test_in_doubt_it_asks_and_acts_on_a_yes(home, written, nearly):
    assert await hearing(home, written, nearly) == f"did you mean {ON}"
    assert home.lit() == set()

    await hearing(home, "yes", {})
    assert home.lit() == {"hall"}


async def test_after_a_no_nothing_is_done_and_a_later_yes_means_nothing(home):
    await hearing(home, ON, {OFF: 0.4})
    assert "again" in await hearing(home, "no", {})
    await hearing(home, "yes", {})

    assert home.lit() == set()


async def test_a_clear_command_is_not_scored(home, monkeypatch):
    def without_scoring(written, nearly):
        transcript = questionable(written, nearly)
        transcript.scorer.score = lambda sentences, names: pytest.fail("that would delay the reply")
        return transcript

    monkeypatch.setattr("tests.kit.tones.questionable", without_scoring)
    await hearing(home, ON, {OFF: 6})
    assert home.lit() == {"hall"}


@pytest.mark.parametrize("nearly", [{}, {"add pigs to the shopping list": 0.5}])
async def test_free_text_with_no_name_like_it_is_not_searched(home, monkeypatch, nearly):
    monkeypatch.setattr(SoundSearch, "nearest", lambda *_: pytest.fail("that would load the hub"))
    assert "added figs" in await hearing(home, "add figs to the shopping list", nearly)


async def test_free_text_gets_a_longer_pause_than_a_set_sentence(home):
    delays = []
    for command in ("turn on the lights", "announce that dinner is ready"):
        await home.kitchen.say(command)
        await home.kitchen.heard()
        delays.append(home.kitchen.reply_delay_s)

    assert delays[0] < 0.6 < delays[1]


async def test_the_audio_is_not_followed_for_a_question_that_was_plainly_heard(home, monkeypatch):
    monkeypatch.setattr(SoundSearch, "guided", lambda *_: pytest.fail("that would delay the reply"))
    assert await hearing(home, "why do geese fly south", {"why do bees fly south": 3})


@pytest.mark.parametrize("written", ["i need kelp", "we need a yelp"])
async def test_no_words_are_mended_into_a_call_for_help(home, written):
    assert "emergency" not in await hearing(home, written, {"i need help": -1})
