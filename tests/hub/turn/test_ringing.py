import asyncio
import random

import pytest

from roomtone_hub.turn.conversation import RINGS
from tests.kit.rooms import until
from tests.kit.tones import COUGH

SET = "set a pasta timer for ten seconds"


async def set_timer(room):
    await room.say(SET)
    assert "pasta timer set" in await room.heard(quiet_s=1.5)
    room.sounded_at.clear()


@pytest.mark.parametrize("old", [False, True])
async def test_a_timer_rings_in_the_room_that_set_it(home, old):
    home.kitchen.old = old
    await home.kitchen.reconnect()
    await set_timer(home.kitchen)

    assert (await home.kitchen.heard(quiet_s=12)).count("pasta") == RINGS
    assert await home.bedroom.heard() == ""
    shown = [event.type for event in home.kitchen.received if event.type.startswith("timer-")]
    assert shown == ["timer-started", "timer-finished"]


@pytest.mark.parametrize(
    "how", ["stop", "thank you", "wake word and stop", "button", "button while muted"]
)
async def test_a_ring_is_dismissed(home, how):
    hall = await home.own_satellite("hall")
    await set_timer(hall)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(2.5)

    if "button" in how:
        hall.core.set_muted("muted" in how)
        hall.core.press_button()
    else:
        await (hall.say("stop") if "wake word" in how else hall.utter(how))

    assert (await hall.heard(quiet_s=20)).count("pasta") == 1


async def test_a_cough_that_is_written_as_thank_you_leaves_it_ringing(home):
    home.engines.transcriber.mishears[COUGH] = "Thank you."
    hall = await home.own_satellite("hall")
    await set_timer(hall)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(2.5)

    await hall.utter(COUGH)

    assert (await hall.heard(quiet_s=20)).count("pasta") == RINGS
    assert COUGH in home.engines.transcriber.requests


async def test_stopping_the_timer_that_rings_gets_no_answer(home):
    hall = await home.own_satellite("hall")
    await set_timer(hall)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(2.5)

    await hall.utter("stop the timer")
    await hall.heard(quiet_s=20)

    assert hall.sounded_at[-1] < hall.spoke_until


@pytest.mark.parametrize(
    ("word", "behind", "dismisses"), [("stop", 0, True), ("dot", 3, True), ("dinner", 15, False)]
)
async def test_stop_over_the_first_bell_dismisses_the_ring(home, word, behind, dismisses):
    hall = await home.own_satellite("hall")
    await set_timer(hall)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(0.3)

    home.engines.transcriber.nearly_hears = {"stop": behind}
    await hall.utter(word)

    assert ("pasta" not in await hall.heard(quiet_s=20)) == dismisses


async def test_a_ring_that_another_command_cut_short_comes_again(home):
    await set_timer(home.kitchen)
    await until(lambda: home.kitchen.sounded_at)

    await home.kitchen.say("turn on the hall lamp")

    before, answer, after = (await home.kitchen.heard()).partition("turned on the hall lamp")
    assert answer
    assert "pasta" not in before
    assert "pasta" in after


@pytest.mark.parametrize("lost_for_s", [2, 7])
@pytest.mark.parametrize("kind", ["own", "stock"])
async def test_stop_does_not_dismiss_a_ring_that_was_sent_but_not_played(home, kind, lost_for_s):
    name, room, fault = "kitchen", home.kitchen, "deaf"
    if kind == "own":
        name, room, fault = "hall", await home.own_satellite("hall"), "frozen"
    await home.hub.responder.ask("set a pasta timer for one second", name)
    setattr(room, fault, True)
    await asyncio.sleep(1 + lost_for_s)

    await home.hub.responder.ask("stop", name)
    setattr(room, fault, False)

    assert "pasta" in await room.heard(quiet_s=12)


@pytest.mark.parametrize("after_s", [0.6, 1.5])
@pytest.mark.parametrize("kind", ["own", "stock"])
async def test_stop_dismisses_a_ring_during_its_first_time(home, kind, after_s):
    name, room = "kitchen", home.kitchen
    if kind == "own":
        name, room = "hall", await home.own_satellite("hall")
    await home.hub.responder.ask("set a pasta timer for one second", name)
    await until(lambda: room.sounded_at)
    await asyncio.sleep(after_s)

    await home.hub.responder.ask("stop", name)

    await room.heard(quiet_s=1.5)
    assert await room.heard(quiet_s=35) == ""


async def test_a_timer_waits_while_every_satellite_is_away(home):
    await set_timer(home.kitchen)
    home.kitchen.switch_off()
    home.bedroom.switch_off()
    await asyncio.sleep(200)
    await home.kitchen.switch_on()

    assert "ago" in await home.kitchen.heard(quiet_s=5)
    assert await home.kitchen.heard(quiet_s=120) == ""


@pytest.mark.parametrize("away_s", [1, 100])
async def test_a_timer_survives_a_restart_of_the_hub_and_rings_once(home, away_s):
    await set_timer(home.kitchen)
    await home.stop_hub()
    await asyncio.sleep(away_s)
    await home.start_hub()
    assert (await home.kitchen.heard(quiet_s=12)).count("pasta") == RINGS

    await home.stop_hub()
    await home.start_hub()
    assert await home.kitchen.heard(quiet_s=20) == ""


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["own", "stock"])
async def test_any_order_of_ring_wake_announce_and_stop_leaves_it_working(home, kind, seed):
    name, room = "kitchen", home.kitchen
    if kind == "own":
        name, room = "hall", await home.own_satellite("hall")
    chance = random.Random(seed)
    happenings = [
        lambda: home.hub.responder.ask("set a timer for one second", name),
        lambda: home.hub.responder.ask("stop", name),
        lambda: home.hub.switchboard.announce(name, "Dinner is ready."),
        lambda: room.say("stop"),
        lambda: room.say(0.1),
    ]
    async with asyncio.TaskGroup() as tasks:
        for _ in range(12):
            tasks.create_task(chance.choice(happenings)())
            await asyncio.sleep(chance.uniform(0, 3))
    await room.heard(quiet_s=8)

    await room.say("turn on the hall lamp")

    assert await room.heard() == "turned on the hall lamp"


async def test_the_bell_rings_even_if_the_voice_fails(home, warnings):
    await set_timer(home.kitchen)
    home.engines.voice.takes_s = "broken"
    await asyncio.sleep(120)

    assert len(home.kitchen.lines()) == 1 + RINGS
    assert home.kitchen.sounded_at
    assert len(warnings()) <= 2 * RINGS  # each ring tries ahead, and when it is due


async def test_a_ring_stops_though_another_room_heard_stop_better(home):
    hall = await home.own_satellite("hall")
    await set_timer(hall)
    await until(lambda: hall.sounded_at)
    await asyncio.sleep(2)
    home.kitchen.noise_db = -80

    await asyncio.gather(hall.utter(0.9, "stop", db=-25), home.kitchen.say("stop"))

    assert (await hall.heard(quiet_s=12)).count("pasta") == 1
