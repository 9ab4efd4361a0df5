import asyncio

import pytest

from benchmarks.scripted_llm import HANG, Say, event
from tests.hub.satellites.esphome.conftest import KINDS
from tests.kit import tones
from tests.kit.fake_esphome import Device
from tests.kit.rooms import clock, until

QUESTION = "who painted the mona lisa"
STORY = "Leonardo painted it. He worked for years. It hangs in Paris. Crowds come every day."
SLOW = Say(
    after_s=3,
    raw=[
        3,
        event(content="Leonardo painted it. He"),
        6,
        event(content=" did."),
        "data: [DONE]\n\n",
    ],
)
TV = "tonight storms batter coastal towns while ministers debate budgets again"


async def room_of(kind, home):
    if kind in KINDS:
        await (device := Device(**KINDS[kind])).switch_on()
        home._closing.push_async_callback(device.switch_off)
        home.settings["esphome"] = {"host": "127.0.0.1", "port": 0}
        home.more_satellites = [
            {"room": "hall", "uri": f"esphome://127.0.0.1:{device.port}", "key": device.key}
        ]
        await home.start()
        await until(lambda: len(home.hub.switchboard.links()) == 3)
        return device
    if kind == "stock":
        return await home.with_voice()
    await home.start()
    return await home.own_satellite("hall")


def since_cue(heard):
    """The cue is a tone too, and so may pass for a word."""
    return heard[heard.index("leonardo") :]


async def test_a_reply_that_names_the_wake_word_late_does_not_stop_itself(home):
    room = await room_of("own", home)
    late = event(content=" said hey jarvis and then went on painting for many more long years.")
    home.llm.talk = Say(raw=[*SLOW.raw[:3], late, SLOW.raw[-1]])
    await room.say(QUESTION)
    await until(lambda: home.llm.talks and home.llm.talks[0].closed_at)
    await room.utter(0.5, tones.WAKE_WORD)  # as its echo would
    assert (await room.heard()).endswith("many more long years")


@pytest.mark.parametrize("kind", ["own", "stock", *KINDS])
async def test_a_slow_reply_gets_a_cue_and_starts_at_its_first_clause(home, kind, warnings):
    room, home.llm.talk = await room_of(kind, home), SLOW
    await room.say(QUESTION)
    await until(home.hub.assistant.sessions.listed)

    assert since_cue(await room.heard(1)) == "leonardo painted it he did"
    (trace,) = await home.hub.traces.recent(5)
    assert (trace.outcome, trace.route, trace.reply) == (
        "done",
        "assistant",
        "Leonardo painted it. He did.",
    )
    assert (
        trace.timings_ms["speaking"] < home.llm.talks[0].closed_at * 1000 - room.spoke_until * 1000
    )
    if kind in ("own", "stock"):
        assert 0.9 < room.reply_delay_s < 2
    assert warnings() == []


@pytest.mark.parametrize("kind", ["own", "stock", *KINDS])
async def test_a_reply_that_takes_most_of_a_minute_is_still_heard(home, kind):
    home.settings["assistant"]["model"] = [home.llm.model(timeout_seconds=60)]
    room, home.llm.talk = await room_of(kind, home), Say("Leonardo did.", after_s=35)
    await room.say(QUESTION)
    await until(lambda: home.llm.talks)
    await asyncio.sleep(35)

    assert since_cue(await room.heard(1)) == "leonardo did"
    assert await home.outcomes() == ["done"]


async def test_router_and_talker_start_together_before_the_turn_has_ended(home):
    kitchen = await home.with_voice()
    home.llm.talk, home.llm.fill = (
        Say("Leonardo.", after_s=0.2),
        Say('{"skill":"none"}', after_s=0.2),
    )
    await kitchen.say(QUESTION)

    assert await kitchen.heard() == "leonardo"  # and no cue
    (trace,) = await home.hub.traces.recent(5)
    router, talker = home.llm.requests
    assert max(router.opened_at, talker.opened_at) < min(router.closed_at, talker.closed_at)
    assert talker.opened_at < kitchen.spoke_until + trace.timings_ms["decided"] / 1000


async def test_a_guess_that_the_speaker_talks_past_is_dropped(home):
    kitchen = await home.with_voice()
    home.llm.talk = lambda ask: Say("Spoon." if "spoon" in ask.last else "Wrong.", after_s=2)
    await kitchen.say("who invented soup", 0.45, "spoons")

    assert (await kitchen.heard(5)).endswith("spoon")
    assert [(one.last, one.was_cut) for one in home.llm.talks] == [
        ("who invented soup", True),
        ("who invented soup spoons", False),
    ]
    assert len(home.hub.assistant.sessions.listed()[0].exchanges) == 1


@pytest.mark.parametrize("kind", ["own", "stock"])
async def test_barge_in_closes_the_request_and_history_keeps_what_was_heard(home, kind):
    room = await room_of(kind, home)
    home.llm.talk = Say(raw=[event(content=f"{STORY} And"), 9])
    await room.say(QUESTION)
    await until(lambda: room.sounded_at and clock() > room.sounded_at[0] + 1)
    home.llm.talk = "Fine."
    await room.say("who was he")
    await room.heard()

    first, second = home.llm.talks
    assert first.was_cut
    assert first.closed_at < second.opened_at
    assert "Leonardo painted it." in second.prompt
    assert "Crowds" not in second.prompt
    first_outcome, *_, last_outcome = await home.outcomes()
    assert (first_outcome, last_outcome) == ("interrupted", "done")


async def test_a_house_command_does_not_wait_for_a_hung_llm(home):
    kitchen = await home.with_voice()
    home.llm.talk = home.llm.fill = Say(after_s=HANG)
    waiting = asyncio.create_task(home.say(QUESTION, "bedroom"))
    await kitchen.say("turn on the kitchen ceiling")

    assert await kitchen.heard(1) == "turned on the kitchen ceiling"
    assert not waiting.done()
    assert "can't get an answer" in await waiting
    assert {one.last.split()[-1] for one in home.llm.requests} == {"lisa"}


@pytest.mark.parametrize("line", [Say(after_s=HANG), Say(reasoning="Secret plan."), Say("... 🙂")])
async def test_a_failure_is_spoken(home, line):
    kitchen, home.llm.talk = await home.with_voice(), line
    await kitchen.say(QUESTION)

    assert "sorry i cant get an answer" in (heard := await kitchen.heard(12))
    assert "secret" not in heard
    assert await home.outcomes() == ["failed"]


@pytest.mark.parametrize("after_s", [0, 3])
async def test_the_assistants_question_is_answered_without_the_wake_word(home, after_s):
    hall = await room_of("own", home)
    home.llm.talk = lambda ask: "Good." if "spain" in ask.last else Say("Which country?", after_s)
    await hall.say("who is the king")
    await until(lambda: home.hub.assistant.sessions.listed())
    await hall.utter(0.5, "spain")

    assert (await hall.heard()).endswith("good")
    assert "Which country?" in home.llm.talks[-1].prompt


async def test_words_over_a_reply_and_after_a_command_never_reach_the_llm(home):
    hall, home.llm.talk = await room_of("own", home), STORY
    await hall.say(QUESTION)
    await until(lambda: hall.sounded_at)
    await hall.utter(0.5, "storms batter coastal towns")
    await hall.heard()
    await hall.say("set a timer")
    await until(lambda: hall.sounded_at[-1] > hall.spoke_until)
    await hall.heard(0.6)
    await hall.utter("storms batter coastal towns")
    await hall.heard()

    assert [one.last for one in home.llm.talks] == [QUESTION]
    assert not any("storms" in one.prompt for one in home.llm.requests)


@pytest.mark.parametrize("kind", ["own", "stock"])
@pytest.mark.parametrize("tv_s", [3.6, 4.2, 12])
async def test_a_tv_behind_a_question_is_cut_from_it(home, kind, tv_s):
    room = await room_of(kind, home)
    # Our own satellites know a TV by its having been on. No whole word of it is within the margin.
    before_s = 12 * tones.WORD_S
    room.sound(tones.speak(f"{TV} " * 6, db=-32)[: round((before_s + tv_s) * tones.RATE)])
    await asyncio.sleep(before_s)
    await room.say(QUESTION)
    await room.heard(10)

    assert home.llm.talks[-1].last == QUESTION
    assert not {word for one in home.llm.requests for word in one.last.split()} & set(TV.split())


async def test_a_soft_last_word_is_not_taken_for_a_tv(home):
    kitchen = await home.with_voice()
    await kitchen.say("who painted the")
    await kitchen.utter("mona lisa", db=-31)
    await kitchen.heard()

    assert [one.last for one in home.llm.talks] == [QUESTION]


async def test_a_persona_has_its_own_voice(home):
    (home.data_dir / "personas").mkdir()
    (home.data_dir / "personas" / "pirate.toml").write_text('greeting = "Ahoy."\nvoice = "gruff"')
    voices = {"gruff": tones.Voice()}
    object.__setattr__(home.engines, "load_voice", voices.__getitem__)
    kitchen = await home.with_voice(room_personas={"kitchen": "pirate"})
    await kitchen.say(QUESTION)

    assert await kitchen.heard() == "paris is the capital"
    assert voices["gruff"].requests == ["Paris is the capital."]
