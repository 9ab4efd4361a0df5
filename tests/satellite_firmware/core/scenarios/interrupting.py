"""What pauses or stops a reply, and what does not."""

from roomtone_satellite.core import chimes
from tests.kit.satellite_bench import Bench, counting


def a_rejected_doubt_does_not_disturb_a_reply():
    bench = Bench()
    bench.reply(1000)
    played = bench.doubt()
    bench.hub("stop-listening", mic=1, heard=False)
    assert played + bench.wait(1000) == counting(1000)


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


def someone_who_goes_on_talking_after_a_reply_can_interrupt_the_next():
    bench = Bench()
    bench.talk(3000, level=-60)
    bench.reply(100, talk_over=False)
    bench.talk(3000)
    bench.reply(2000, number=2, talk_over=True)
    bench.talk()
    assert bench.story() == ["played", "voice"]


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
    bench.talk(400)
    assert bench.story() == ["wake-word", "voice"]


def a_tvs_loud_syllable_does_not_pause_a_reply():
    bench = Bench()
    bench.talk(6000, level=-35)
    bench.reply(2000, talk_over=True)
    for _ in range(2):
        bench.talk(100, level=-25)
        bench.talk(700, level=-35)
    assert bench.story() == []


def a_tv_is_not_forgotten_between_replies():
    bench = Bench()
    for number in range(1, 12):
        for _ in range(6 if number == 1 else 2):
            bench.talk(600, level=-33)
            bench.talk(400, level=-50)
        bench.reply(1000, number=number, talk_over=True)
        bench.talk(1200, level=-31)
    assert bench.story() == ["played"] * 11


def a_person_who_was_chatting_before_can_still_interrupt():
    bench = Bench()
    bench.talk(6000)
    bench.wake()
    bench.talk(1500)
    bench.hub("stop-listening", mic=1, heard=True)
    bench.reply(2000, talk_over=True)
    bench.talk()
    assert bench.story() == ["wake-word", "voice"]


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


def a_hand_stops_a_reply_and_opens_nothing():
    bench = Bench()
    bench.satellite.hand_near()
    bench.reply(1000, talk_over=True, then="listen")
    assert bench.wait(200)
    bench.satellite.hand_near()
    assert not bench.wait(1000)
    assert bench.story() == ["played"]
