import asyncio
import logging
import stat
from dataclasses import replace

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.devices import Change
from roomtone_hub.home.house import ChangeResult
from roomtone_hub.skills.delays.stored_steps import steps_from_json, steps_to_json
from roomtone_hub.turn.second_opinion import Heard, Rehearing, Understanding, understood
from roomtone_hub.understanding.pipeline import Request
from roomtone_hub.understanding.plan import Plan
from tests.kit.cli import roomtone  # noqa: F401
from tests.kit.device_home import DEVICES, PIN, talking
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config
from tests.kit.toy_home import Home

UNLOCK, DOOR = "unlock the front door", {"hall/Front Door"}


def with_a_door(folder, **settings):
    """A house with satellites, and a calendar that follows virtual time."""
    store_pin(folder, PIN)
    home = Home(folder)
    door = {"name": "Front Door", "room": "hall", "kind": "lock", "may_open": True}
    home.settings = {"virtual_device": [door], **settings}
    return home


async def test_the_pin_is_understood_however_it_is_said(home):
    ways = ["4821", "4, 8, 2, 1.", "4,821", "For eight to one", "it's forty-eight twenty one"]
    for said in [*ways, "four thousand eight hundred and twenty one", "4821. Thank you."]:
        assert await home.say(UNLOCK) == "To unlock the Front Door, what's the PIN?"
        assert home.active() == set()
        assert await home.say(said) == "Unlocked the Front Door.", said
        assert await home.say("lock the front door") == "Locked the Front Door."


async def test_a_door_stays_shut_until_it_is_enabled_and_a_pin_is_set(tmp_path):
    async with talking(tmp_path, DEVICES) as home:
        assert "until a PIN is set" in await home.say(UNLOCK)
        store_pin(tmp_path / "data", PIN)
        for text in ("unlock the back door", "open the back door", "unlock all the doors"):
            assert "not allowed" in await home.say(text)
            await home.say(PIN)
        assert "PIN" in await home.say("set the garage door to 50%")
        assert home.active() == set()


@pytest.mark.parametrize("between", ["no", "stop", "what time is it", "lock the doors", 31])
async def test_anything_but_a_prompt_answer_is_no(home, between):
    await home.say(UNLOCK)
    await (asyncio.sleep(between) if between == 31 else home.say(between))
    await home.say(PIN)
    assert home.active() == set()


async def test_an_answer_is_for_one_action_in_one_room_once(home):
    await home.say(UNLOCK)
    await home.say("yes")
    await home.say(PIN, "bedroom")
    early = home.responder.plan(PIN, "kitchen")
    await home.say("open the garage")
    await home.responder.runner.run(early)
    assert home.active() == set()
    answer = home.responder.plan(PIN, "kitchen")
    await home.responder.runner.run(answer)
    assert home.active() == {"garage/Garage Door"}
    await home.say("close the garage")
    await home.responder.runner.run(answer)
    assert home.active() == set()


async def test_the_question_names_all_that_is_held_and_the_rest_goes_ahead(home):
    assert await home.say(f"set a timer and {UNLOCK} and turn on the fan and open the garage") == (
        "Turned on the Fan. To unlock the Front Door and open the Garage Door, what's the PIN?"
    )
    await home.say(PIN)
    assert home.active() == DOOR | {"kitchen/Fan", "garage/Garage Door"}


async def test_a_device_can_ask_for_a_plain_yes(home):
    assert await home.say("turn on the freezer") == "Shall I turn on the Freezer Plug?"
    assert await home.say("no thanks") == "OK, I won't."
    await home.say("turn on the freezer")
    assert home.active() == set()
    assert await home.say("Yes, please.") == "Turned on the Freezer Plug."


async def test_wrong_pins_lock_out_every_room_and_outlast_a_restart(tmp_path):
    store_pin(tmp_path / "data", PIN)
    async with talking(tmp_path, DEVICES) as home:
        rooms = ("kitchen", "hall", "garage", "bedroom")
        for room in rooms:
            await home.say(UNLOCK, room)
        replies = await asyncio.gather(*(home.say("1111", room) for room in rooms))
        assert "Too many wrong PINs. Try again in 1 minute." in replies
    async with talking(tmp_path, DEVICES) as home:
        await home.say(UNLOCK)
        assert "Too many" in await home.say(PIN)
        assert home.active() == set()
        store_pin(tmp_path / "data", "9090")
        await home.say(UNLOCK)
        assert await home.say("nine oh nine oh") == "Unlocked the Front Door."


async def test_nothing_keeps_the_pin(home, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    lines = [f"{UNLOCK} with pin {PIN}", PIN, f"unlock the shed {PIN}", "stop", f"my code is {PIN}"]
    lines += [
        UNLOCK,
        f"{PIN} I think",
        "stop",
        "four eight two one",
        f"{UNLOCK} 4-8-2-1",
        "4-8-2-1",
    ]
    lines += [f"unlock the shed {PIN}, no, the front door", f"{UNLOCK} {PIN} and turn on the fan"]
    kept = []
    for line in lines:
        kept.append(repr(home.responder.plan(line, "kitchen")))
        trace = await home.hub.responder.ask(line, "kitchen")
        kept += [trace.text, trace.reason, trace.reply, str(trace.steps)]
    await home.hub.traces.flush()
    kept += [record.getMessage() for record in caplog.records]
    kept += [file.read_text("latin-1") for file in (tmp_path / "data").glob("*.db*")]
    assert home.active() == DOOR
    for form in (f" {PIN}", f"'{PIN}", "four eight", "4-8-2-1"):
        assert [text[:200] for text in kept if form in text or text == PIN] == []


async def test_stored_steps_need_an_approval_of_that_action_at_that_time(home):
    (step,) = home.responder.plan(UNLOCK, "hall").steps
    approved = home.responder.approvals._approved(step)
    garage = replace(approved, intent="device.open", ids=("garage/Garage Door",))

    async def run(one):
        steps = steps_from_json(steps_to_json([one]))
        return (await home.responder.runner.run(Plan.stored(steps, "hall"))).text

    assert await run(step) == "I didn't unlock the Front Door, because nobody approved it."
    assert "nobody approved" in await run(garage)
    assert "nobody approved" in await run(
        replace(approved, approval=approved.approval._replace(due=0))
    )
    await home.say(PIN, "hall")
    assert home.active() == set()
    assert await run(approved) == "Unlocked the Front Door."


async def test_a_delayed_opening_is_approved_when_it_is_asked_for(tmp_path):
    async with with_a_door(tmp_path) as home:
        await home.hub.responder.ask("unlock the front door in five minutes", "hall")
        await asyncio.sleep(600)  # with no answer
        question = await home.hub.responder.ask("unlock the front door in ten minutes", "hall")
        assert question.reply == "To unlock the Front Door at 3:25 PM today, what's the PIN?"
        await home.hub.responder.ask(PIN, "hall")
        await home.stop_hub()
        await home.start_hub()
        await asyncio.sleep(590)
        assert not home.hub.house.state_of("Front Door").on
        await asyncio.sleep(20)
        assert home.hub.house.state_of("Front Door").on


async def test_a_delayed_opening_that_was_missed_is_not_made_late(tmp_path):
    async with with_a_door(tmp_path) as home:
        await home.hub.responder.ask("unlock the front door in one minute", "kitchen")
        await home.hub.responder.ask(PIN, "kitchen")
        await home.stop_hub()
        await asyncio.sleep(200)
        await home.start_hub()
        await asyncio.sleep(90)
        assert "nobody approved it" in await home.kitchen.heard()
        assert not home.hub.house.state_of("Front Door").on


async def test_undo_after_an_approval_is_about_what_was_approved(tmp_path):
    async with with_a_door(tmp_path) as home:
        for text in ("turn on the hall lamp", f"{UNLOCK} in ten minutes", PIN):
            await home.hub.responder.ask(text, "hall")
        assert (await home.hub.responder.ask("undo that", "hall")).reply == "Undone."
        await asyncio.sleep(660)
        assert not home.hub.house.state_of("Front Door").on
        for text in ("turn on the hall lamp", UNLOCK, PIN):
            await home.hub.responder.ask(text, "hall")
        assert (await home.hub.responder.ask("undo that", "hall")).reply == "I can't undo that."
        assert home.lit() == {"hall"}


async def test_a_routine_is_no_way_round_the_pin(tmp_path):
    steps = [UNLOCK, "turn on the hall lamp"]
    routines = [
        {"say": "i am home", "do": steps, "reply": "Welcome back."},
        {"when": "someone arrives", "room": "bedroom", "do": steps},
    ]
    async with with_a_door(tmp_path, routine=routines) as home:
        for presence in (0, 1):
            home.hub.readings.report("bedroom", "radar", "presence", presence)
            await asyncio.sleep(5)
        assert home.lit() == {"hall"}
        await home.hub.responder.ask(PIN, "bedroom")
        assert (await home.hub.responder.ask("i am home", "hall")).reply.endswith("what's the PIN?")
        assert not home.hub.house.state_of("Front Door").on
        await home.hub.responder.ask(PIN, "hall")
        assert home.hub.house.state_of("Front Door").on


async def test_the_house_itself_opens_nothing_unapproved(home):
    front, back = home.house.find(["hall/Front Door", "kitchen/Back Door"])
    assert await home.house.change({front: Change(on=True)}) == {front: ChangeResult.FAILED}
    assert await home.house.change({back: Change(on=True)}, approved=True) == {
        back: ChangeResult.FAILED
    }


async def test_no_door_opens_on_a_second_hearing_or_a_guess(home):
    def plan(text):
        return home.responder.plan(text, "hall")

    async def second_hearing(text, meant, has_background=False):
        async def score(sentences, names):
            return [0 if one.lower().rstrip(".") in (text, meant) else -30 for one in sentences]

        responder = home.responder
        mind = Understanding(
            lambda text, freely: plan(text), responder.is_risky, responder.sound_search
        )
        heard = Heard(text, (), None if has_background else score, has_background=has_background)
        return (await understood(heard, mind, Rehearing(), id)).steps[0].missing

    assert await second_hearing("unlock the fun tour", UNLOCK) == "confirmation"
    assert await second_hearing("lock the fun tour", "lock the front door") is None
    for command, missing in ((UNLOCK, "confirmation"), ("lock the front door", None)):
        assert await second_hearing(f"{command}. Rain is due.", "", True) == missing

    assert "not sure" in await home.say("unlock the frunt door")
    await home.say(PIN)
    assert home.active() == set()
    gate = home.responder.approvals
    paraphrased = gate.plan(
        Request("let me in", Asker("hall")), lambda _: replace(plan(UNLOCK), route="examples")
    )
    assert "not sure" in home.responder.foresee(paraphrased)


async def test_by_voice_it_waits_out_the_long_pause_and_listens_for_the_pin(tmp_path):
    async with with_a_door(tmp_path) as home:
        hall = await home.own_satellite("hall")
        await hall.say(UNLOCK)
        assert "pin" in await hall.heard()
        await hall.say("four eight two one")
        assert await hall.heard() == "unlocked the front door"
        answer, request = [one for one in await home.hub.traces.recent(9) if one.steps]
    assert answer.text == "…"
    assert min(answer.timings_ms["decided"], request.timings_ms["decided"]) >= 1900


def test_the_pin_command(roomtone, tmp_path):  # noqa: F811
    write_config(tmp_path, EMPTY_HOUSE)
    assert "4 to 12 digits" in roomtone("pin", typed=b"12\n").failure
    assert roomtone("pin", typed=b"73915026\r\n") == ("The PIN is set.\n", 0)
    file = tmp_path / "data/pin"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert b"73915026" not in file.read_bytes()


@pytest.mark.parametrize(
    "turns",
    [
        ["lock the front door", "no, unlock it"],
        ["lock the front door", "no, I said unlock the front door"],
        ["open the blinds", "and the garage door"],
        ["open the blinds", "no, the garage door"],
        ["unlock the front door", "say that again"],
        ["unlock the front door", "no", "again"],
        ["unlock the front door", PIN, "lock it", "no, unlock it"],
    ],
)
async def test_no_follow_up_gets_round_the_pin(home, turns):
    replies = [await home.say(text) for text in turns]
    assert "PIN?" in replies[-1]
    assert not home.active() & {"hall/Front Door", "garage/Garage Door"}


async def test_a_correction_opens_no_door_that_was_shut_by_mistake(home):
    for text in ("unlock the front door", PIN, "lock the front door"):
        await home.say(text)
    assert (await home.say("no, the back door")).startswith("I can't take back")
    assert home.active() == set()
