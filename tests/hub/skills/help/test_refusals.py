import pytest

from tests.kit.text_home import dry

responder = dry()
HINTS = [hint["say"] for skill in responder.skills for hint in skill.wording.data["hints"]]


def reply(text):
    return responder.foresee(responder.plan(text, "kitchen"))


@pytest.mark.parametrize("example", HINTS)
def test_an_example_that_is_offered_is_understood(example):
    assert responder.plan(example, "kitchen").is_exact


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("timer thing go", "for example: set a timer"),
        ("how can I get a reminder", "You can say, for example: remind me"),
        ("is the weather up to much", "Add your town under Settings"),
        ("why is the sea salty", "I need a language model"),
        ("write a poem about owls", "I need a language model"),
        ("be the butler", "I need a language model"),
        ("do not cancel my alarm", "haven't changed anything"),
        ("and the other one", "whole request"),
        ("purple monkey", "Say help"),
    ],
)
def test_a_refusal_says_what_would_work(text, part):
    assert not responder.plan(text, "kitchen").steps
    assert part in reply(text)


async def test_help_offers_only_what_is_set_up(home):
    said = await home.say("help")
    assert "set a timer for" in said
    assert "rain" not in said
