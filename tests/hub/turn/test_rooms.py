import asyncio

import pytest

from tests.kit.tones import WAKE_WORD


async def later(delay_s, speech):
    await asyncio.sleep(delay_s)
    await speech


@pytest.mark.parametrize("near_lag_s", [0, 0.3])
@pytest.mark.parametrize("far_gain", [1, 8])
async def test_the_room_that_heard_best_answers_alone(home, near_lag_s, far_gain):
    home.bedroom.gain = far_gain
    await asyncio.gather(
        later(near_lag_s, home.kitchen.say("turn on the lights")),
        home.bedroom.say("turn on the lights", db=-32),
    )

    assert await home.kitchen.heard() == "turned on the kitchen lights"
    assert await home.bedroom.heard() == ""
    assert home.lit() == {"kitchen"}
    assert any("better in the kitchen" in t.reason for t in await home.hub.traces.recent(9))


@pytest.mark.parametrize(("own_db", "stock_db", "lit"), [(-20, -32, "hall"), (-32, -20, "kitchen")])
async def test_satellites_of_different_kinds_compete(home, own_db, stock_db, lit):
    hall = await home.own_satellite("hall")
    await asyncio.gather(
        hall.say("turn on the lights", db=own_db),
        later(0.512, home.kitchen.say("turn on the lights", db=stock_db)),
    )
    await hall.heard()

    assert home.lit() == {lit}


async def test_a_far_room_that_mishears_does_nothing(home):
    hall = await home.own_satellite("hall")
    transcriber = home.engines.transcriber
    transcribe = transcriber.transcribe

    async def worse_when_faint(samples, *_):
        text = await transcribe(samples)
        return text.replace("bedroom", "kitchen") if samples.max() < 1500 else text

    transcriber.transcribe = worse_when_faint
    await asyncio.gather(
        hall.say("turn on the bedroom lights"),
        later(0.512, home.kitchen.say("turn on the bedroom lights", db=-32)),
    )
    await hall.heard()

    assert home.lit() == {"bedroom"}


async def test_two_people_in_two_rooms_are_both_served(home):
    await asyncio.gather(
        home.kitchen.say("turn on the hall lamp"), home.bedroom.say("what time is it", db=-30)
    )

    assert await home.kitchen.heard() == "turned on the hall lamp"
    assert "three" in await home.bedroom.heard()


async def test_a_room_does_not_wait_for_someone_else_to_finish_in_a_clearer_one(home):
    hall, study = await home.own_satellite("hall"), await home.own_satellite("study")
    await asyncio.gather(
        hall.say("turn on the hall lamp", db=-24),
        later(1, study.say("set a timer for one hour and ten minutes", db=-14)),
    )

    assert await hall.heard() == "turned on the hall lamp"
    assert "timer set" in await study.heard()
    assert hall.sounded_at[0] < study.spoke_until


async def test_the_same_command_a_little_later_is_a_new_turn(home):
    await asyncio.gather(
        home.kitchen.say("turn on the lights"), later(2, home.bedroom.say("turn on the lights"))
    )
    await home.bedroom.heard()

    assert home.lit() == {"kitchen", "bedroom"}


@pytest.mark.parametrize(("behind", "lit"), [(-1, {"hall"}), (1, set())])
async def test_a_wake_word_that_was_written_as_other_words_is_judged_by_ear(home, behind, lit):
    hall = await home.own_satellite("hall")
    hall.confidence = 0.6
    home.engines.transcriber.mishears[WAKE_WORD] = "he told me"
    home.engines.transcriber.nearly_hears = {WAKE_WORD: behind}

    await hall.say(0.5, "turn on the hall lamp")
    await hall.heard(quiet_s=5)

    assert home.lit() == lit


async def test_a_doubtful_wake_is_checked_by_the_hub(home):
    hall = await home.own_satellite("hall")
    hall.confidence = 0.6
    await hall.say("turn on the hall lamp")
    assert await hall.heard(quiet_s=5) == "turned on the hall lamp"

    home.engines.transcriber.mishears[WAKE_WORD] = "hey Travers"
    speech = asyncio.create_task(hall.say(0.5, "turn off the hall lamp"))
    while not speech.done():
        assert hall.core.light == "idle"
        await asyncio.sleep(0.03)

    assert await hall.heard() == ""
    assert home.lit() == {"hall"}
