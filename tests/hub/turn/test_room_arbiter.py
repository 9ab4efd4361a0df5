from dataclasses import replace
from types import SimpleNamespace

import pytest

from roomtone_hub.turn.room_arbiter import Hearing, RoomArbiter
from roomtone_hub.understanding.confirmation import to_be_confirmed
from tests.kit.text_home import dry


def hearing(plan):
    """Too short for its rhythm to tell anything."""
    microphone = SimpleNamespace(pre_roll_ms=0, wake_word="jarvis", noise_db=-60)
    utterance = SimpleNamespace(levels_db=[-30.0])
    return Hearing(object(), plan.room, microphone, utterance, 0, plan)


@pytest.mark.parametrize(
    ("doubted", "gives_way"), [("cancel my timer", True), ("turn on the lights", False)]
)
def test_a_room_in_doubt_gives_way_to_one_that_heard_a_like_command(doubted, gives_way):
    plan = dry().plan
    near, far = plan("cancel the timer", "office"), to_be_confirmed(plan(doubted, "kitchen"))
    assert hearing(far).heard_the_same_as(hearing(near)) is gives_way


@pytest.mark.parametrize(("is_the_same", "answered_in"), [(True, None), (False, "office")])
async def test_words_heard_again_at_once_are_a_new_turn_only_at_the_same_satellite(
    is_the_same, answered_in
):
    arbiter, plan = RoomArbiter(), dry().plan("turn on the lights", "office")
    with arbiter.entered(first := hearing(plan)):
        assert await arbiter.better_placed(first, plan) is None
    satellite = first.satellite if is_the_same else object()
    with arbiter.entered(second := replace(hearing(plan), satellite=satellite, opened_at=1)):
        assert await arbiter.better_placed(second, plan) == answered_in
