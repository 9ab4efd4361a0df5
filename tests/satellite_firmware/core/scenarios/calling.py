"""Calls with another room."""

from tests.kit.satellite_bench import BLOCK_MS, Bench, counting


def _in_a_call():
    bench = Bench()
    bench.hub("call", state="open")
    bench.wait(1000)
    bench.sent.clear()
    return bench


def _far_voice(bench, ms, **heard):
    played = b""
    for at in range(0, ms, BLOCK_MS):
        bench.hub("call-chunk", counting(BLOCK_MS, at))
        played += bench.wait(BLOCK_MS, **heard)
    return played


def _told(bench):
    return [one for one in bench.story() if one != "call-chunk"]


def a_ringing_room_chimes_and_sends_nothing_until_the_hub_opens_the_call():
    bench = Bench()
    bench.hub("call", state="ringing")
    assert bench.wait(3000)
    assert bench.wait(3000)
    assert bench.light == "ringing"
    bench.satellite.press_button()
    bench.talk(1000)
    assert bench.story() == ["answer"]


def a_drop_in_is_not_heard_before_its_chime_even_behind_a_reply():
    bench = Bench()
    bench.reply(500)
    bench.hub("call", state="open")
    assert len(bench.wait(800)) > 32 * 700
    assert not bench.uploaded()
    bench.wait(200)
    assert bench.uploaded()
    assert bench.light == "call"


def jitter_leaves_no_gap_and_a_stall_no_lasting_delay():
    bench = _in_a_call()
    for at in range(0, 600, 60):
        bench.hub("call-chunk", counting(60, at))
        bench.wait(60)
    assert all(bench.speaker[-25:])
    bench.wait(200)
    assert b"".join(bench.speaker[-40:]) == counting(600)
    bench.hub("call-chunk", counting(3000))
    assert bench.wait(400) == counting(240, 2760)


def a_stretch_starts_once_there_is_enough_and_a_late_block_plays_as_it_comes():
    bench = _in_a_call()
    bench.hub("call-chunk", counting(60))
    assert bench.wait(100) == counting(60)
    bench.hub("call-chunk", counting(20, 60))
    assert bench.wait(20) == counting(20, 60)
    bench.wait(200)
    bench.hub("call-chunk", counting(20))
    assert not bench.wait(40)
    assert bench.wait(60) == counting(20)


def only_the_wake_word_opens_the_microphone_and_the_call_does_not_hear_the_command():
    bench = _in_a_call()
    bench.doubt()
    bench.reply(1000, talk_over=True, then="linger")
    bench.talk(3000)
    assert _told(bench) == ["played"]
    bench.wake()
    bench.sent.clear()
    bench.wait(200)
    assert not _far_voice(bench, 500)
    assert not bench.fields("call-chunk")
    assert bench.fields("audio-chunk")


def the_far_voice_neither_wakes_this_room_nor_is_in_its_pre_roll():
    bench = _in_a_call()
    _far_voice(bench, 400)
    _far_voice(bench, 200, score=1)
    bench.wait(400, score=1)
    assert _told(bench) == []
    bench.wait(700)
    bench.wake()
    assert bench.fields("listening")[0]["pre_roll_ms"] < 1100


def the_wake_word_is_heard_in_a_short_pause_of_the_far_voice():
    bench = _in_a_call()
    _far_voice(bench, 600)
    bench.wait(500)
    bench.wake()
    assert bench.fields("listening")


def the_button_the_mute_switch_and_a_lost_link_end_it_without_the_hub():
    for end in (lambda s: s.press_button(), lambda s: s.set_muted(True), lambda s: s.link_down()):
        bench = _in_a_call()
        end(bench.satellite)
        bench.satellite.set_muted(False)
        bench.satellite.link_up(bench._over_the_wire)
        bench.talk(1000)
        assert not bench.uploaded()
        assert bench.light == "idle"


def a_muted_satellite_takes_no_call():
    bench = Bench()
    bench.satellite.set_muted(True)
    bench.hub("call", state="open")
    bench.satellite.set_muted(False)
    bench.talk(1000)
    assert bench.story() == ["hang-up"]
