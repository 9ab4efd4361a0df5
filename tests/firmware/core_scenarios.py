"""What a person and a hub notice of the core. Each runs on CPython and on MicroPython."""

import asyncio

from protocols.wire.framing import Event, ProtocolError
from satellite_firmware.core import chimes
from satellite_firmware.core.hub_link import HubLink
from tests.firmware.bench import Bench, counting

SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function
    return function


@scenario
def an_idle_satellite_sends_nothing_even_when_people_talk():
    bench = Bench()
    bench.talk(5000)
    assert bench.sent == []
    assert bench.light == "idle"


@scenario
def a_wake_streams_gapless_audio_from_before_the_word_until_told_to_stop():
    bench = Bench()
    bench.wait(400, level=-25)
    bench.wait(600, score=1)
    opening = {"mic": 1, "cause": "wake-word", "wake_word": "hey jarvis", "pre_roll_ms": 1500}
    assert bench.fields("listening") == [dict(opening, noise_db=-60, loud_db=-60)]
    assert b"".join(bench.speaker) == chimes.wake(16_000)
    assert bench.light == "listening"
    bench.hub("stop-listening", mic=1, heard=True)
    bench.wait(500)
    assert bench.uploaded() == counting(2080, start=920)
    assert bench.light == "thinking"
    bench.hub("turn-ended")
    assert bench.light == "idle"


@scenario
def a_score_that_rises_slowly_and_stays_high_is_one_confident_wake():
    bench = Bench()
    bench.wait(100, score=0.5)
    bench.wait(1500, score=1)
    assert bench.story() == ["wake-word"]


@scenario
def a_doubtful_wake_is_dark_and_silent_until_confirmed():
    bench = Bench()
    assert bench.doubt() == b""
    assert (bench.story(), bench.light) == (["doubtful-wake"], "idle")
    bench.hub("wake-confirmed", mic=1)
    assert (bench.wait(500), bench.light) == (chimes.wake(16_000), "listening")


@scenario
def a_rejected_doubt_does_not_disturb_a_reply():
    bench = Bench()
    bench.reply(1000)
    played = bench.doubt()
    bench.hub("stop-listening", mic=1, heard=False)
    assert played + bench.wait(1000) == counting(1000)


@scenario
def a_reply_starts_in_the_next_block_and_cuts_the_chime_short():
    bench = Bench()
    bench.wake()
    bench.hub("stop-listening", mic=1, heard=True)
    bench.reply(20, whole=False)
    assert bench.wait(200) == counting(20)
    assert bench.speaker[-10] == counting(20)


@scenario
def a_90_s_reply_plays_whole_through_400_ms_of_jitter():
    bench = Bench()
    bench.hub("audio-start", reply=1)
    first, sent_ms = len(bench.speaker), 0
    while not bench.fields("played"):
        if (bench.now - 2000) % 1000 < 600:  # otherwise the Wi-Fi holds everything up
            position = (bench.fields("position") or [{"ms": 0}])[-1]["ms"]
            while sent_ms < min(90_000, position + 2000):
                bench.hub("audio-chunk", counting(100, sent_ms), reply=1)
                sent_ms += 100
            if sent_ms == 90_000:
                bench.hub("audio-stop", reply=1)
        bench.wait(20)
    assert all(bench.speaker[first + i] == counting(20, 20 * i) for i in range(4500))
    assert [each["ms"] for each in bench.fields("position")] == list(range(200, 90_001, 200))


@scenario
def a_follow_up_opens_only_when_the_reply_has_left_the_speaker():
    bench = Bench()
    bench.satellite.player.latency_ms = 300
    bench.reply(500, then="listen")
    bench.wait(800)
    assert bench.story() == []
    bench.wait(20)
    assert bench.story() == ["played", "follow-up"]
    assert bench.uploaded() == b""


@scenario
def slow_synthesis_is_not_the_end_of_a_reply():
    bench = Bench()
    bench.reply(200, whole=False, then="listen")
    bench.wait(3000)
    bench.hub("audio-chunk", counting(40), reply=1)
    assert (bench.wait(40), bench.story()) == (counting(40), [])


@scenario
def a_cough_pauses_a_reply_which_then_plays_on_with_nothing_lost():
    bench = Bench()
    bench.reply(1500, talk_over=True)
    before = bench.wait(300)
    assert bench.talk(400) == b""
    assert bench.fields("position")[-1] == {"reply": 1, "ms": 300}
    assert bench.fields("listening")[0]["pre_roll_ms"] == 500
    bench.hub("stop-listening", mic=1, heard=False)
    bench.hub("resume", reply=1)
    assert before + bench.talk(200) + bench.wait(2000) == counting(1500)
    assert bench.story() == ["voice", "played"]


@scenario
def an_announcement_opens_no_microphone():
    bench = Bench()
    bench.reply(500)
    assert bench.talk(2000) == counting(500)
    assert bench.story() == ["played"]


@scenario
def someone_who_goes_on_talking_after_a_reply_can_interrupt_the_next():
    bench = Bench()
    bench.talk(3000, level=-60)
    bench.reply(100, talk_over=False)
    bench.talk(3000)
    bench.reply(2000, number=2, talk_over=True)
    bench.talk()
    assert bench.story() == ["played", "voice"]


@scenario
def a_tv_does_not_pause_a_reply_but_a_louder_person_does():
    bench = Bench()
    bench.talk(6000, level=-35)
    bench.wake()
    bench.talk(1500)
    bench.hub("stop-listening", mic=1, heard=True)
    bench.talk(200, level=-35)
    bench.reply(2000, talk_over=True)
    bench.talk(1000, level=-35)
    assert bench.story() == ["wake-word"]
    bench.talk()
    assert bench.story() == ["wake-word", "voice"]


@scenario
def a_person_who_was_chatting_before_can_still_interrupt():
    bench = Bench()
    bench.talk(6000)
    bench.wake()
    bench.talk(1500)
    bench.hub("stop-listening", mic=1, heard=True)
    bench.reply(2000, talk_over=True)
    bench.talk()
    assert bench.story() == ["wake-word", "voice"]


@scenario
def the_gain_follows_a_quiet_talker_only_between_turns():
    bench = Bench()
    bench.wake()
    bench.talk(1500, level=-38)
    assert bench.satellite.gain_db == 0
    bench.hub("stop-listening", mic=1, heard=True)
    assert bench.satellite.gain_db == 12
    bench.wake()
    assert [each["noise_db"] for each in bench.fields("listening")] == [-60, -48]


@scenario
def lingering_lasts_three_seconds():
    for gap_ms, story in ((2800, ["played", "voice"]), (3200, ["played"])):
        bench = Bench()
        bench.reply(100, then="linger")
        bench.wait(100 + gap_ms)
        assert bench.uploaded() == b""
        bench.talk()
        assert bench.story() == story


@scenario
def a_wake_or_the_button_cuts_a_reply_short():
    for cause in ("wake-word", "button"):
        bench = Bench()
        bench.reply(1500, then="listen")
        bench.wait(200)
        first = len(bench.speaker)
        bench.wake() if cause == "wake-word" else bench.satellite.press_button()
        bench.wait(2000)
        assert b"".join(bench.speaker[first:]) == chimes.wake(16_000)
        assert bench.story() == [cause, "played"]
        assert bench.fields("played") == [{"reply": 1, "ms": 200}]


@scenario
def a_second_press_closes_the_microphone():
    bench = Bench()
    bench.satellite.press_button()
    bench.satellite.press_button()
    assert (bench.story(), bench.light) == (["button", "microphone-closed"], "idle")


@scenario
def a_reply_with_the_wake_word_in_it_wakes_nothing():
    bench = Bench()
    bench.reply(1000, text="Just say “Hey, Jarvis”.")
    bench.wait(1400, score=1)
    bench.wait(1000)
    assert bench.story() == ["played"]
    bench.wake()
    assert bench.story() == ["played", "wake-word"]


@scenario
def mute_stops_audio_and_wipes_the_pre_roll():
    bench = Bench()
    bench.wake()
    bench.satellite.set_muted(True)
    assert bench.story() == ["wake-word", "microphone-closed"]
    assert bench.fields("status") == [{"muted": True, "fault": None}]
    bench.sent.clear()
    bench.reply(100, talk_over=True, then="listen")
    bench.wait(2000, level=-20, score=1, speech=1)
    bench.satellite.press_button()
    assert (bench.story(), bench.uploaded(), bench.light) == (["played"], b"", "muted")
    bench.satellite.set_muted(False)
    unmuted_at = bench.now
    bench.wait(1100)
    bench.wake()
    assert bench.uploaded() == counting(1120, unmuted_at)


@scenario
def events_with_old_numbers_change_nothing():
    bench = Bench()
    bench.satellite.press_button()
    bench.wake()
    bench.hub("stop-listening", mic=1, heard=False)
    assert bench.light == "listening"
    bench.reply(100, number=2)
    bench.reply(300, number=1)
    bench.hub("flush", reply=1)
    bench.hub("something-new", reply=2)
    assert bench.wait(500) == counting(100)


@scenario
def idle_is_reached_whichever_event_is_lost():
    steps = [
        lambda bench: bench.doubt(),
        lambda bench: bench.hub("wake-confirmed", mic=1),
        lambda bench: bench.hub("stop-listening", mic=1, heard=True),
        lambda bench: bench.reply(500, whole=False, talk_over=True, then="listen"),
        lambda bench: bench.talk(),
        lambda bench: bench.hub("stop-listening", mic=2, heard=False),
        lambda bench: bench.hub("resume", reply=1),
        lambda bench: bench.hub("audio-stop", reply=1),
    ]
    for arrive in range(1, len(steps) + 1):
        bench = Bench()
        for step in steps[:arrive]:
            step(bench)
        bench.wait(46_000)
        bench.sent.clear()
        bench.talk()
        assert (bench.light, bench.sent, bench.satellite.player.reply) == ("idle", [], None)


@scenario
def waking_it_while_the_hub_is_away_gets_a_sound():
    bench = Bench(connected=False)
    assert bench.doubt() == b""
    assert bench.wait(20, score=1) + bench.wait(1000) == chimes.hub_away(16_000)
    assert bench.light == "away"


@scenario
def losing_the_hub_mid_turn_gets_the_same_sound():
    bench = Bench()
    bench.wake()
    bench.satellite.link_down()
    assert bench.wait(1000) == chimes.hub_away(16_000)


@scenario
def a_hub_that_sends_nonsense_is_refused():
    bench = Bench()
    for misbehave in (lambda: bench.reply(5000), lambda: bench.hub("settings", volume="loud")):
        try:
            misbehave()
        except ProtocolError:
            continue
        raise AssertionError("it was accepted")


class ScriptedHub:
    """Is away at first, then welcomes, sets the volume and hangs up."""

    def __init__(self):
        self.sent = []
        self.script = [None, Event("welcome"), Event("settings", {"volume": 50})]
        self.finished = asyncio.Event()

    async def dial(self):
        if self.script.pop(0) is None:
            self.script.insert(0, "answer")
            raise OSError("away")
        return self

    def credentials(self):
        return {"key": "k"}

    async def welcomed(self):
        self.sent.append(Event("(welcomed)"))

    def send(self, event):
        self.sent.append(event)

    async def receive(self):
        if not self.script:
            raise OSError("hung up")
        return self.script.pop(0)

    def close(self, because=""):
        self.finished.set()


@scenario
def a_hand_stops_a_reply_and_opens_nothing():
    bench = Bench()
    bench.satellite.hand_near()
    bench.reply(1000, talk_over=True, then="listen")
    assert bench.wait(200)
    bench.satellite.hand_near()
    assert not bench.wait(1000)
    assert bench.story() == ["played"]


@scenario
def a_new_link_gets_the_readings_but_not_those_of_a_dead_sensor():
    bench = Bench(connected=False)
    bench.satellite.report("humidity", 40)
    for celsius in (20, 21):
        bench.satellite.report("temperature", celsius)
        bench.wait(66_000)
    bench.satellite.link_up(bench.sent.append)
    assert bench.fields("reading") == [{"quantity": "temperature", "value": 21}]


@scenario
def the_link_redials_and_greets():
    satellite, log = Bench(connected=False).satellite, []

    async def converse():
        hub = ScriptedHub()
        link = asyncio.create_task(HubLink(satellite, hub, log.append).run())
        await hub.finished.wait()
        link.cancel()
        return hub.sent

    sent = asyncio.run(converse())
    assert [event.type for event in sent] == ["hello", "(welcomed)", "status"]
    assert sent[0].data == {"key": "k", "version": 1, "speaker_rate": 16_000}
    assert (len(log), satellite.player.gain) == (3, 0.25)


def _tick(bench, seconds):
    """Return whether the speaker sounded in the last of them."""
    for _ in range(seconds):
        bench.satellite.tick(1000)
    return bool(bench.wait(1000))


@scenario
def an_alarm_rings_alone_only_while_the_hub_is_away_and_until_it_is_stopped():
    bench = Bench()
    satellite = bench.satellite
    bench.hub("settings", volume=0)
    bench.hub("alarms", in_ms={"a": 10_000, "b": 100_000, "c": 200_000, "d": 300_000})
    assert not _tick(bench, 20)
    satellite.link_down()
    for stop in (satellite.press_button, satellite.hand_near, bench.wake):
        assert _tick(bench, 1)
        assert satellite.player.gain > 0
        stop()
        assert not _tick(bench, 10)
        _tick(bench, 89)
    assert _tick(bench, 1)
    _tick(bench, 300)
    assert not _tick(bench, 1)
    assert satellite.alarms.rang == ["a", "b", "c", "d"]


@scenario
def an_alarm_that_rang_alone_is_not_taken_from_the_hub_again():
    bench = Bench(connected=False)
    bench.hub("alarms", in_ms={"a": 0})
    assert _tick(bench, 1)
    bench.satellite.hand_near()
    bench.hub("alarms", in_ms={"a": -5000})
    assert not _tick(bench, 1)


@scenario
def an_alarm_is_counted_down_while_the_link_redials():
    bench = Bench(connected=False)
    bench.hub("alarms", in_ms={"a": 500})

    class NoHub:
        async def dial(self):
            raise OSError("no route")

    async def wait_for_the_ring():
        link = asyncio.create_task(HubLink(bench.satellite, NoHub(), lambda line: None).run())
        await asyncio.sleep(1.2)
        link.cancel()

    asyncio.run(wait_for_the_ring())
    assert bench.satellite.alarms.rang == ["a"]
