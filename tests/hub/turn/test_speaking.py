import asyncio

import numpy as np
import pytest

from tests.kit.rooms import clock, until
from tests.kit.tones import COUGH, WAKE_WORD, WORD_S

VERSE = "Rain spreads east. Winds ease by dusk. Frost follows inland."
SPOKEN_VERSE = "rain spreads east winds ease by dusk frost follows inland"


async def reciting(home, name, room, verses=3, talk_over=True):
    text = " ".join([VERSE] * verses)
    recital = asyncio.create_task(home.hub.switchboard.announce(name, text, talk_over))
    await until(lambda: room.sounded_at)
    await asyncio.sleep(3 * WORD_S)
    return recital


@pytest.mark.parametrize("synthesis_s", [0, 0.5])
async def test_a_ninety_second_reply_plays_whole_on_both_links(home, synthesis_s):
    home.engines.voice.takes_s = synthesis_s
    hall = await home.own_satellite("hall")
    for name, room in (("kitchen", home.kitchen), ("hall", hall)):
        assert await (await reciting(home, name, room, verses=36))
        assert clock() > room.sounded_at[-1] > room.sounded_at[0] + 90
        assert await room.heard() == " ".join([SPOKEN_VERSE] * 36)


async def test_a_stock_satellite_is_sent_speech_ahead_of_jitter_but_not_far_ahead(home):
    recital = await reciting(home, "kitchen", home.kitchen)
    leads = []
    for _ in range(60):
        await asyncio.sleep(0.05)
        leads.append(home.kitchen.drained_at - clock())
    await recital

    assert 0.4 < min(leads) <= max(leads) < 0.7


async def test_a_reply_is_synthesised_once_in_spoken_form(home):
    for _ in range(2):
        await home.kitchen.say("set the hall lamp to thirty seven percent")
        assert await home.kitchen.heard() == "brightness set to thirty seven percent"

    assert sum("seven percent" in text for text in home.engines.voice.requests) == 1


async def test_a_reply_is_synthesised_on_the_guess_but_spoken_only_after_the_action(home):
    await home.kitchen.say("set a timer for nineteen minutes")
    await asyncio.sleep(0.3)  # within the pause that ends the turn

    assert any("nineteen" in text for text in home.engines.voice.requests)
    assert not home.kitchen.sounded_at


@pytest.mark.parametrize("kind", ["local wake", "always streaming", "own"])
async def test_the_wake_word_cancels_a_reply_and_its_synthesis(home, kind):
    name, room = "kitchen", home.kitchen
    if kind == "own":
        name, room = "hall", await home.own_satellite("hall")
    elif kind == "always streaming":
        await room.stream_from_now_on()
    text = f"{VERSE} Fog clears slowly. Seas stay rough. Outlook unsettled."
    recital = asyncio.create_task(home.hub.switchboard.announce(name, text))
    await until(lambda: room.sounded_at)

    await room.say("turn on the hall lamp")

    heard = await room.heard()
    assert heard.endswith("turned on the hall lamp")
    assert "frost" not in heard
    assert not await recital
    assert "Outlook unsettled." not in home.engines.voice.requests


async def test_stop_is_silent_in_every_state(home):
    await home.kitchen.say("stop")
    assert await home.kitchen.heard() == ""

    await reciting(home, "kitchen", home.kitchen)
    await home.kitchen.say("stop")
    assert SPOKEN_VERSE.startswith(await home.kitchen.heard())

    home.kitchen.sounded_at.clear()
    await reciting(home, "kitchen", home.kitchen)
    assert (await home.hub.responder.ask("stop", "kitchen")).reply == ""
    assert "frost" not in await home.kitchen.heard()


async def test_talking_over_a_reply_replaces_it(home):
    hall = await home.own_satellite("hall")
    recital = await reciting(home, "hall", hall)

    await hall.utter("turn on the bedroom lights")

    heard = await hall.heard()
    assert heard.endswith("turned on the bedroom lights")
    assert "dusk" not in heard
    assert not await recital


@pytest.mark.parametrize("words", ["stop", "hang on a moment dear"])
async def test_words_over_a_reply_end_it_with_no_answer(home, words):
    hall = await home.own_satellite("hall")
    await reciting(home, "hall", hall)

    await hall.utter(words)

    assert "rain spreads east winds".startswith(await hall.heard())
    assert hall.core.light == "idle"
    assert not any("dear" in trace.text for trace in await home.hub.traces.recent(9))


@pytest.mark.parametrize("sound", [COUGH, "winds ease"])
async def test_a_cough_or_an_echo_only_pauses_a_reply(home, sound):
    hall = await home.own_satellite("hall")
    recital = await reciting(home, "hall", hall)

    await hall.utter(sound)

    assert await recital
    assert 0.4 < np.diff(hall.sounded_at).max() < 2
    assert (await hall.heard()).endswith(f"{SPOKEN_VERSE} {SPOKEN_VERSE}")


@pytest.mark.parametrize(
    ("words", "db", "ends_it"), [("hang on a moment dear", -24, True), ("dear", -21.5, False)]
)
async def test_with_a_tv_on_words_end_a_reply_if_a_second_of_them_is_well_above_it(
    home, words, db, ends_it
):
    hall, noon = await home.own_satellite("hall"), "news at noon with the latest scores"
    await hall.utter(*[noon] * 4, db=-34)
    recital = await reciting(home, "hall", hall)

    await hall.utter(words, db=db)

    assert await recital is not ends_it
    assert np.diff(hall.sounded_at).max() > 0.4 or ends_it


async def test_speech_with_no_words_made_out_still_ends_a_reply(home):
    hall, said = await home.own_satellite("hall"), "wait that is not what we meant"
    home.engines.transcriber.mishears[said] = ""
    recital = await reciting(home, "hall", hall)

    await hall.utter(said)

    assert not await recital
    assert said in home.engines.transcriber.requests


async def test_a_correction_over_a_reply_is_not_taken_for_its_echo(home):
    hall = await home.own_satellite("hall")
    await hall.say("turn on the kitchen lights")
    await until(lambda: hall.sounded_at)

    await hall.utter(0.3, "turn off the kitchen lights")
    await hall.heard()

    assert home.lit() == set()


async def test_an_announcement_opens_no_microphone(home):
    hall = await home.own_satellite("hall")
    recital = await reciting(home, "hall", hall, talk_over=False)

    await hall.utter("turn on the hall lamp")
    assert await recital
    await hall.utter("turn on the hall lamp")
    await hall.heard()

    assert home.engines.transcriber.requests == []


@pytest.mark.parametrize("synthesis_s", [0, 2])
async def test_a_question_is_answered_without_the_wake_word(home, synthesis_s):
    home.engines.voice.takes_s = synthesis_s
    hall = await home.own_satellite("hall")
    await hall.say("set a timer")
    await until(lambda: hall.sounded_at and hall.core.light == "listening")
    assert clock() >= hall.sounded_at[-1]

    await hall.utter("nineteen minutes")

    assert (await hall.heard()).endswith("timer set for nineteen minutes")
    assert await home.outcomes() == ["asked", "done"]


@pytest.mark.parametrize(
    ("words", "lit"),
    [("in the bedroom", {"bedroom"}), ("turn on the kitchen lights", {"hall"}), ("nice", {"hall"})],
)
async def test_only_an_amendment_counts_just_after_an_answer(home, words, lit):
    hall = await home.own_satellite("hall")
    await hall.say("turn on the lights")
    await until(lambda: hall.sounded_at)
    await hall.heard(quiet_s=0.5)

    await hall.utter(words)

    assert bool(await hall.heard()) == (lit == {"bedroom"})
    assert home.lit() == lit
    assert "nice" not in [trace.text for trace in await home.hub.traces.recent(9)]


async def test_a_reply_with_the_wake_word_in_it_wakes_no_other_room(home):
    line = asyncio.create_task(home.hub.switchboard.announce("kitchen", f"Say {WAKE_WORD} first."))
    await until(lambda: home.kitchen.sounded_at)

    await home.bedroom.say("turn on the hall lamp")
    await line

    assert await home.bedroom.heard() == ""
    assert home.lit() == set()


async def test_a_voice_that_fails_leaves_the_satellite_idle_and_working(home, warnings):
    hall = await home.own_satellite("hall")
    home.engines.voice.takes_s = "broken"
    await hall.say("what time is it")
    assert await hall.heard() == ""
    assert hall.core.light == "idle"
    assert any("could not be synthesised" in line for line in warnings())

    home.engines.voice.takes_s = 0.1
    await hall.say("what time is it")
    assert "three" in await hall.heard()
