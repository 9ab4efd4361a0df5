"""Playing replies."""

from tests.kit.satellite_bench import Bench, counting


def a_reply_starts_in_the_next_block_and_cuts_the_chime_short():
    bench = Bench()
    bench.wake()
    bench.hub("stop-listening", mic=1, heard=True)
    bench.reply(20, whole=False)
    assert bench.wait(200) == counting(20)
    assert bench.speaker[-10] == counting(20)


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


def a_follow_up_opens_only_when_the_reply_has_left_the_speaker():
    bench = Bench()
    bench.satellite.player.latency_ms = 300
    bench.reply(500, then="listen")
    bench.wait(800)
    assert bench.story() == []
    bench.wait(20)
    assert bench.story() == ["played", "follow-up"]
    assert bench.uploaded() == b""


def slow_synthesis_is_not_the_end_of_a_reply():
    bench = Bench()
    bench.reply(200, whole=False, then="listen")
    bench.wait(3000)
    bench.hub("audio-chunk", counting(40), reply=1)
    assert (bench.wait(40), bench.story()) == (counting(40), [])


def an_announcement_opens_no_microphone():
    bench = Bench()
    bench.reply(500)
    assert bench.talk(2000) == counting(500)
    assert bench.story() == ["played"]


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
