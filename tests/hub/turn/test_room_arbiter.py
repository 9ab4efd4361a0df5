from types import SimpleNamespace

import pytest

from roomtone_hub.turn.room_arbiter import Hearing
from roomtone_hub.understanding.confirmation import to_be_confirmed
from tests.kit.text_home import dry


def hearing(plan):
    """Too short for its rhythm to tell anything."""
    microphone, utterance = SimpleNamespace(pre_roll_ms=0), SimpleNamespace(levels_db=[-30.0])
    return Hearing(plan.room, microphone, utterance, 0, plan)


@pytest.mark.parametrize(
    ("doubted", "gives_way"), [("cancel my timer", True), ("turn on the lights", False)]
)
def test_a_room_in_doubt_gives_way_to_one_that_heard_a_like_command(doubted, gives_way):
    plan = dry().plan
    near, far = plan("cancel the timer", "office"), to_be_confirmed(plan(doubted, "kitchen"))
    assert hearing(far).heard_the_same_as(hearing(near)) is gives_way
