import asyncio
import weakref

import numpy as np
import pytest

from roomtone_hub.turn import words
from roomtone_hub.turn.utterance import Utterance
from tests.kit.rooms import clock, until
from tests.kit.tones import COUGH, WAKE_WORD, speak

CHATTER = "rain spreading from west later tonight with highs near coastal towns " * 4


async def test_a_finished_turn_keeps_no_audio_in_memory(home, monkeypatch):
    frames, add = [], Utterance.add

    def noting(utterance, frame, probability):
        frames.append(weakref.ref(frame))
        add(utterance, frame, probability)

    monkeypatch.setattr(Utterance, "add", noting)
    await home.kitchen.say("turn on the bedroom lights")

    assert await home.kitchen.heard() == "turned on the bedroom lights"
    assert frames
    assert all(frame() is None for frame in frames)


async def test_a_command_is_carried_out_answered_and_traced(home):
    await home.kitchen.say("turn on the bedroom lights")

    assert await home.kitchen.heard() == "turned on the bedroom lights"
    assert await home.bedroom.heard() == ""
    assert home.lit() == {"bedroom"}
    (trace,) = await home.hub.traces.recent(10)
    assert (trace.room, trace.text) == ("kitchen", "turn on the bedroom lights")
    assert trace.steps == [{"intent": "lights.on", "targets": ["Bedroom Ceiling"]}]
    assert trace.reason
    stages = ["guessed", "transcribed", "planned", "decided", "acted", "speaking"]
    assert list(trace.timings_ms) == stages
    assert list(trace.timings_ms.values()) == sorted(trace.timings_ms.values())


async def test_the_words_are_transcribed_once_and_before_the_pause_is_over(home):
    await home.kitchen.say("turn on the lights")
    await asyncio.sleep(0.3)

    assert home.engines.transcriber.requests == ["turn on the lights"]
    assert home.lit() == set()
    assert await home.kitchen.heard() == "turned on the kitchen lights"
    assert len(home.engines.transcriber.requests) == 1


@pytest.mark.parametrize("pause_s", [0.3, 0.9, 1.5])
@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("turn on", "the hall lamp"),
        ("turn on the", "hall lamp"),
        ("turn on the lights in", "the hall"),
        ("set the hall lamp to", "twenty percent"),
    ],
)
async def test_a_pause_to_think_does_not_end_an_unfinished_sentence(home, first, rest, pause_s):
    await home.kitchen.say(first, pause_s, rest)
    await home.kitchen.heard()

    assert home.kitchen.transcripts() == [f"{first} {rest}"]
    assert home.lit() == {"hall"}


async def test_a_pause_is_waited_out_though_the_first_word_was_misheard(home):
    home.engines.transcriber.mishears["set hall lamp"] = "fret hall lamp"
    await home.kitchen.say("set hall lamp", 1.2, "to ten percent")
    await home.kitchen.heard()

    assert home.lit() == {"hall"}


async def test_a_guess_is_never_acted_on(home):
    await home.kitchen.say("turn on the lights", 0.3, "in the bedroom")
    await home.kitchen.heard()

    assert home.engines.transcriber.requests[0] == "turn on the lights"
    assert home.lit() == {"bedroom"}


async def test_a_closed_command_is_answered_before_one_that_could_go_on(home):
    delays = []
    for command in ("turn on the kitchen lights", "turn on the lights", "turn on the"):
        await home.kitchen.say(command)
        await home.kitchen.heard()
        delays.append(home.kitchen.reply_delay_s)

    assert delays[0] < 0.3 < delays[1] < 1.5 < delays[2]


async def test_one_word_from_the_first_sample_ends_like_a_sentence(home):
    await home.kitchen.wake()
    await home.kitchen.utter("stop")
    await until(home.kitchen.transcripts, within_s=0.5)

    assert await home.kitchen.heard() == ""
    assert await home.outcomes() == ["done"]


@pytest.mark.parametrize("gap_s", [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1.5])
@pytest.mark.parametrize("kind", ["own", "always streaming"])
async def test_nothing_is_lost_after_the_wake_word_and_it_is_not_in_the_command(home, kind, gap_s):
    if kind == "own":
        room = await home.own_satellite("hall")
    else:
        room = home.kitchen
        await room.stream_from_now_on()

    await room.utter(WAKE_WORD, gap_s, "turn on the hall lamp")
    await room.heard()

    assert [trace.text for trace in await home.hub.traces.recent(9)] == ["turn on the hall lamp"]


@pytest.mark.parametrize("sound", ["", COUGH, "thanks for watching"])
async def test_a_wake_with_no_words_closes_quietly_within_five_seconds(home, sound):
    await home.kitchen.wake()
    home.kitchen.sound(speak(sound))
    await until(lambda: not home.kitchen.streaming, within_s=5)

    assert await home.kitchen.heard() == ""
    (trace,) = await home.hub.traces.recent(10)
    assert (trace.outcome, trace.text) == ("ignored", "")


async def test_a_cough_before_the_command_does_not_end_the_turn(home):
    home.engines.transcriber.mishears[f"{COUGH} turn on the hall lamp"] = "turn on the hall lamp"
    await home.kitchen.say(COUGH, 1.5, "turn on the hall lamp")
    await home.kitchen.heard()

    assert home.lit() == {"hall"}


async def test_a_tv_neither_holds_the_microphone_open_nor_joins_the_command(home):
    home.kitchen.sound(speak(CHATTER + "turn on all the lights", db=-34))
    await home.kitchen.say(0.8, "turn on the hall lamp")
    await until(lambda: not home.kitchen.streaming, within_s=2)
    await home.kitchen.heard(quiet_s=12)

    assert home.lit() == {"hall"}


async def test_a_speaker_who_trails_off_is_heard_to_the_end(home):
    await home.kitchen.say("turn on the lights")
    await home.kitchen.utter("in the bedroom", db=-34)
    await home.kitchen.heard()

    assert home.lit() == {"bedroom"}


async def test_soft_words_that_we_do_not_understand_are_not_dropped_from_a_command(home):
    await home.kitchen.say("turn on the hall lamp")
    await home.kitchen.utter("when I leave", db=-34)
    await home.kitchen.heard()

    assert home.lit() == set()


async def test_endless_speech_ends_that_turn_with_one_line(home, warnings):
    await home.kitchen.wake()
    home.kitchen.sound(np.tile(speak(CHATTER), 4))
    began = clock()
    await home.bedroom.say("turn on the hall lamp")
    assert await home.bedroom.heard() == "turned on the hall lamp"
    await until(lambda: not home.kitchen.streaming)

    assert clock() - began < 30
    (line,) = warnings()
    assert "kitchen" in line
    assert "went on for over 25 s" in line


async def test_a_command_whose_audio_breaks_off_is_not_carried_out(home, warnings):
    await home.kitchen.say("turn on the hall lamp")
    home.kitchen.drops.add("audio-chunk")
    await home.kitchen.heard(quiet_s=5)

    assert home.lit() == set()
    assert ["stopped arriving" in line for line in warnings()] == [True]


async def test_a_satellite_may_end_the_speech_itself(home):
    await home.kitchen.say("turn on the hall lamp", 0.04)
    home.kitchen.drops.add("audio-chunk")
    await home.kitchen.send("audio-stop")

    assert await home.kitchen.heard() == "turned on the hall lamp"


@pytest.mark.parametrize("audio_format", [(22_050, 2, 1), (44_100, 2, 2), (48_000, 4, 2)])
async def test_any_sane_microphone_format_is_understood(home, audio_format):
    home.kitchen.format = audio_format
    await home.kitchen.say("turn on the hall lamp")

    assert await home.kitchen.heard() == "turned on the hall lamp"


async def test_a_transcriber_that_fails_ends_one_turn_with_a_spoken_failure(home, warnings):
    transcriber = home.engines.transcriber
    transcriber.takes_s = "broken"
    await home.kitchen.say("turn on the hall lamp")
    assert "sorry" in await home.kitchen.heard()
    transcriber.takes_s = 0.1
    await home.kitchen.say("turn on the hall lamp")
    await home.kitchen.heard()

    assert await home.outcomes() == ["failed", "done"]
    assert len(warnings()) == 1


@pytest.mark.parametrize(
    "said", ["turn on the hall lamp jarvis", "set a jars timer for ten minutes"]
)
async def test_a_word_like_the_wake_word_cuts_nothing_from_a_command(home, said):
    await home.kitchen.say(said)
    await home.kitchen.heard()

    assert home.kitchen.transcripts() == [said]


async def test_a_soft_command_after_a_loud_word_is_heard_whole(home):
    home.engines.transcriber.takes_s = 0.4
    await home.kitchen.say("okay")
    await home.kitchen.utter("could you turn on the hall lamp", db=-34)
    await home.kitchen.heard()

    assert home.lit() == {"hall"}


def test_a_wake_words_number_is_not_its_name():
    assert not words.mentions("Timer set for 2 minutes.", "computer 2")
    assert words.mentions("I am a computer.", "computer 2")
