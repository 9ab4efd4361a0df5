"""When the microphone opens, what it sends, and when it closes."""

from roomtone_satellite.core import chimes
from tests.kit.satellite_bench import Bench, counting


def an_idle_satellite_sends_nothing_even_when_people_talk():
    bench = Bench()
    bench.talk(5000)
    assert bench.sent == []
    assert bench.light == "idle"


def a_wake_streams_gapless_audio_from_before_the_word_until_told_to_stop():
    bench = Bench()
    bench.wait(400, level=-25)
    bench.wait(600, score=1)
    opening = {"mic": 1, "cause": "wake-word", "wake_word": "hey jarvis", "pre_roll_ms": 1500}
    levels = {"noise_db": -60, "loud_db": -60, "sustained_db": -100}  # no reply has needed the last
    assert bench.fields("listening") == [dict(opening, **levels)]
    assert b"".join(bench.speaker) == chimes.wake(16_000)
    assert bench.light == "listening"
    bench.hub("stop-listening", mic=1, heard=True)
    bench.wait(500)
    assert bench.uploaded() == counting(2080, start=920)
    assert bench.light == "thinking"
    bench.hub("turn-ended")
    assert bench.light == "idle"


def a_score_that_rises_slowly_and_stays_high_is_one_confident_wake():
    bench = Bench()
    bench.wait(100, score=0.5)
    bench.wait(1500, score=1)
    assert bench.story() == ["wake-word"]


def a_doubtful_wake_is_dark_and_silent_until_confirmed():
    bench = Bench()
    assert bench.doubt() == b""
    assert (bench.story(), bench.light) == (["doubtful-wake"], "idle")
    bench.hub("wake-confirmed", mic=1)
    assert (bench.wait(500), bench.light) == (chimes.wake(16_000), "listening")


def the_gain_follows_a_quiet_talker_only_between_turns():
    bench = Bench()
    bench.wake()
    bench.talk(1500, level=-38)
    assert bench.satellite.gain_db == 0
    bench.hub("stop-listening", mic=1, heard=True)
    assert bench.satellite.gain_db == 12
    bench.wake()
    assert [each["noise_db"] for each in bench.fields("listening")] == [-60, -48]


def lingering_lasts_three_seconds():
    for gap_ms, story in ((2800, ["played", "voice"]), (3200, ["played"])):
        bench = Bench()
        bench.reply(100, then="linger")
        bench.wait(100 + gap_ms)
        assert bench.uploaded() == b""
        bench.talk()
        assert bench.story() == story


def a_second_press_closes_the_microphone():
    bench = Bench()
    bench.satellite.press_button()
    bench.satellite.press_button()
    assert (bench.story(), bench.light) == (["button", "microphone-closed"], "idle")


def a_reply_with_the_wake_word_in_it_wakes_nothing():
    bench = Bench()
    bench.reply(1000, text="Just say “Hey, Jarvis”.")
    bench.wait(1400, score=1)
    bench.wait(1000)
    assert bench.story() == ["played"]
    bench.wake()
    assert bench.story() == ["played", "wake-word"]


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
