"""The tab as a satellite, in Chromium, with a hub that speaks in tones."""

import asyncio
from contextlib import AsyncExitStack, aclosing, nullcontext

import numpy as np
import pytest

from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.conversation import RINGS
from roomtone_models.audio import from_float, to_float
from roomtone_satellite.linux.identity import Identity
from tests.hub.web.browser.sound import ALLOWED, open_tab
from tests.kit.browser import PATIENCE_MS, toy_hub
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.rooms import OwnRoom, until
from tests.kit.tones import COUGH

SHOPPING = "apples pears plums figs dates limes leeks beans peas oats rice salt milk eggs jam tea"


@pytest.fixture
def tab(tmp_path):
    return open_tab(toy_hub(tmp_path), ALLOWED)


async def start_a_long_reply(tab):
    for item in SHOPPING.split():
        await tab.hub.responder.ask(
            f"add fresh local organic green {item} to the shopping list", "study"
        )
    await tab.ask("what is on the shopping list")
    await tab.reaches("speaking")


async def test_a_press_gets_a_spoken_answer_and_nothing_is_sent_outside_it(tab):
    await tab.do("setRoom('study')")
    await tab.join()
    assert await tab.hub.switchboard.announce("study", "dinner is ready", talk_over=True)
    assert (await tab.get("audioSent"), await tab.get("tracks.length")) == (0, 0)

    await tab.ask("turn on the lights")
    await tab.until("tab.heard && tab.state === 'idle' && !microphoneOn()")
    assert tab.hub.house.state_of("Lamp").on
    assert await tab.get("tab.heard") == "turn on the lights"
    assert (await tab.words_played()).startswith("dinner is ready turned on")
    sent = await tab.get("audioSent")
    assert await tab.hub.switchboard.announce("study", "come now", talk_over=True)
    assert await tab.get("audioSent") == sent
    assert await tab.get("[tab.heard, tab.reply, tab.problem]") == ["", "come now", ""]

    await tab.do("press()")
    await tab.until("tab.problem.includes('gave no sound') && !microphoneOn()")


async def test_a_question_is_answered_with_no_press_and_the_timer_rings_here(tmp_path):
    async with open_tab(toy_hub(tmp_path, EMPTY_HOUSE), ALLOWED) as tab:
        await tab.ask("set a timer")
        await tab.until("tab.reply === 'For how long?' && tab.state === 'listening'")
        await tab.say("one second")
        await tab.until_played("timer is")
        await tab.do("stop()")
        await tab.hub.switchboard.until_quiet(tab.hub.switchboard.links()[0])
        assert (await tab.words_played()).count("timer is") < RINGS


async def test_a_voice_stops_a_reply_and_a_cough_does_not(tab):
    await start_a_long_reply(tab)
    await tab.say(COUGH)
    await tab.until("/speaking,listening.*speaking$/.test(states)")
    await tab.wait(0.6)  # a reply cannot be paused again at once
    await tab.say("stop")
    await tab.until("!microphoneOn()")
    assert await tab.get("tab.heard") == "stop"
    assert "tea" not in await tab.words_played()


async def test_the_button_cuts_a_reply_and_listens(tab):
    await start_a_long_reply(tab)
    await tab.ask("turn on the study lights")
    await tab.until_played("turned on")
    assert "tea" not in await tab.words_played()


async def test_hands_free_waits_for_the_wake_word_until_it_is_turned_off(tab):
    await tab.do("setHandsFree(true)")
    await tab.until("tab.wakeWord === 'hey jarvis' && tab.streaming")
    await tab.say("turn on the kitchen lights and then hey jarvis turn on the study lights")
    await tab.until_played("turned on")
    assert tab.hub.house.state_of("Lamp").on
    assert not tab.hub.house.state_of("Ceiling").on
    await tab.do("setHandsFree(false)")
    await tab.until("!microphoneOn()")


async def test_the_rooms_volume_applies(tab):
    await tab.join()
    peaks, start = [], 0
    for percent in (100, 50):
        await tab.hub.switchboard.set_volume("browser", percent, muted=False)
        await tab.hub.switchboard.announce("browser", "dinner is ready")
        await tab.wait(0.3)
        played = await tab.played()
        peaks.append(np.percentile(np.abs(played[start:][played[start:] != 0]), 90))
        start = len(played)
    assert peaks[1] / peaks[0] == pytest.approx(0.25, abs=0.05)


async def test_a_refused_microphone_is_explained(tmp_path):
    async with open_tab(toy_hub(tmp_path), "--deny-permission-prompts") as tab:
        for call in ("press()", "setHandsFree(true)"):
            await tab.do(call)
            await tab.until("tab.problem.includes('Allow it') && tab.state === 'idle'")
            assert not await tab.get("tab.handsFree")


async def test_it_stays_signed_in_and_comes_back_after_the_hub_restarts(tmp_path):
    first = AsyncExitStack()
    hub = await first.enter_async_context(toy_hub(tmp_path))
    same_port = EMPTY_HOUSE.replace("{ port = 0 }", f"{{ port = {hub.http_port} }}")
    async with first, open_tab(nullcontext(hub), ALLOWED) as tab:
        await tab.do("setHandsFree(true)")
        await tab.reaches("idle")
        await first.aclose()
        await tab.until("tab.problem.includes('not answering') && !tab.streaming")
        async with toy_hub(tmp_path, same_port) as tab.hub:
            await tab.until("tab.streaming && !tab.problem")
            await tab.say("hey jarvis set a timer for ten minutes")
            await tab.until_played("ten minutes")


class Note:
    """A source of music that never ends."""

    frame = 0

    async def read(self, frames):
        time = np.arange(self.frame, self.frame + frames) / 44_100
        self.frame += frames
        return np.repeat(from_float(0.25 * np.sin(2 * np.pi * 5000 * time)), 2).tobytes()


async def test_music_plays_at_its_pitch_ducks_for_a_talker_and_stops(tab):
    async def until_it_is_at(amplitude):
        async with asyncio.timeout(PATIENCE_MS / 1000):
            while True:
                latest = to_float((await tab.played())[-4000:-800])
                heard = np.abs(np.fft.rfft(latest, 3200))[998:1003].max() / 1600  # at 5 kHz
                if heard == pytest.approx(amplitude, rel=0.1, abs=1e-4):
                    return
                await asyncio.sleep(0.2)

    await tab.join()
    stream = tab.hub.switchboard.playback.play(Note(), ["browser"])
    await until_it_is_at(0.25)
    await tab.do("press()")
    await until_it_is_at(0.025)
    await tab.do("stop()")
    await until_it_is_at(0.25)
    stream.stop()
    await until_it_is_at(0)


async def test_a_tab_answers_a_call_with_a_press_and_is_heard_only_then(tab):
    other = OwnRoom(Identity.from_invitation(await tab.hub.pairing.invite("attic")))
    await tab.do("setRoom('study')")
    await tab.join()
    async with aclosing(Tasks()) as tasks:
        tasks.start(other.run())
        await until(lambda: len(tab.hub.switchboard.links()) == 2)
        call = asyncio.ensure_future(tab.hub.switchboard.calls.place("attic", "study", True))
        await tab.reaches("ringing")
        assert not await tab.get("microphoneOn()")
        await tab.do("press()")
        await until(lambda: other.core.on_the_line)
        await tab.wait(1)
        await tab.say("who is there")
        await until(lambda: other.core.call.sounding)
        await other.heard(1)
        await other.utter("dinner " * 4)
        await tab.until_played("dinner")
        await tab.do("press()")
        assert await call == "hung_up"
    await tab.until("tab.state === 'idle' && !microphoneOn()")
