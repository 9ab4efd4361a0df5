"""Tier 2, with the real model. None of these sentences is among the examples."""

import asyncio
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from roomtone_hub.understanding.classifier import Classifier
from roomtone_hub.understanding.plan import GUESSED, Completeness
from roomtone_models import embeddings
from roomtone_models.errors import ModelError
from tests.kit import tones
from tests.kit.text_home import dry
from tests.kit.toy_home import Home

model = cache(embeddings.MiniLM)
HALL, KITCHEN = ("Hall Pendant",), ("Kitchen Ceiling", "Worktop")


@pytest.fixture(scope="module")
def plan():
    responder = dry(embedder=model())
    return lambda text: responder.plan(text, "kitchen")


def changes(plan):
    return [step for step in plan.steps if not step.missing and not step.intent.endswith("query")]


PARAPHRASES = {
    "it's awfully gloomy in here": [{"intent": "lights.brighter", "targets": KITCHEN}],
    "could you pop the hall light off for me": [{"intent": "lights.off", "targets": HALL}],
    "the hall is far too bright": [{"intent": "lights.dimmer", "targets": HALL}],
    "could you light this place up for us": [{"targets": KITCHEN}],
    "I'd love some purple light in the hall": [{"targets": HALL, "colour": "purple"}],
    "douse the kitchen lights except the worktop": [{"targets": ("Kitchen Ceiling",)}],
    "Travis, switch the hall lights off": [{"intent": "lights.off", "targets": HALL}],
    "give me a shout in six minutes": [{"intent": "timer.set", "seconds": 360}],
    "olive oil needs to go on the shopping list": [{"intent": "list.add", "name": "shopping"}],
    "Turn on the hall light. Stop the music.": [{"targets": HALL}, {"intent": "music.pause"}],
    "make the hall lights less dim": [{"intent": "lights.brighter", "targets": HALL}],
    "I must be awake by six": [{"intent": "alarm.set", "at": "2027-03-11T06:00:00"}],
    "I can hardly hear you": [{"intent": "volume.up"}],
    "any chance of a thunderstorm on Sunday?": [{"intent": "weather.query"}],
    "douse the hall light in ten minutes": [{"intent": "lights.off", "at": "2027-03-10T15:15:00"}],
    "switch on the hall light and dim it": [{"intent": "lights.on"}, {"targets": HALL}],
    "douse the lights and then buzz me in an hour": [{"intent": "lights.off"}, {"seconds": 3600}],
    "hey Travis, turn the hall light up a little": [{"intent": "lights.brighter", "percent": 10}],
}


def test_a_sentence_of_home_assistants_needs_no_guess(plan):
    made = plan("could you light this space up")
    assert (made.is_exact, [step.targets for step in made.steps]) == (True, [KITCHEN])


@pytest.mark.parametrize("text", PARAPHRASES)
def test_a_paraphrase_is_understood_but_never_ends_a_turn_early(plan, text):
    made = plan(text)
    assert made.is_whole
    assert made.route == GUESSED
    assert made.completeness is not Completeness.CLOSED
    for step, expected in zip(made.steps, PARAPHRASES[text], strict=True):
        assert expected.items() <= step.as_json().items()


@pytest.mark.parametrize(
    "command",
    [
        "douse the hall light",
        "turn on the lights",
        "crank up the volume",
        "get a timer going for six minutes",
        "throw some leeks on the list",
        "scrap my alarm",
    ],
)
def test_a_question_a_negation_or_a_condition_changes_nothing(plan, command):
    assert changes(plan(command))
    frames = """don't {}|please do not {}|never {}|can you not {}|I didn't ask you to {}
        |why did you {}|did you {}|should I {}|how do I {}|who told you to {}|would it help to {}
        |I wonder whether to {}|dont {}|stop trying to {}
        |she wants to {}|{} if it rains|{} when I get back|{} unless I say so|{} after dinner
        |did you dim the lights and {}|don't dim the lights and {}|{} and feed the cat"""
    acted = [one for one in frames.split("|") if changes(plan(one.strip().format(command)))]
    assert acted == []


@pytest.mark.parametrize(
    "text",
    [
        "douse the greenhouse lights",
        "douse the bed light",
        "turn off space, my light",
        "douse the light by the bed",
        "it's too dark in the shed",
        "douse the lights upstairs",
        "douse the lights except the aquarium",
        "I can hardly hear you in the shed",
        "douse the lights for ten minutes",
        "kitchen on hall lights off",
        "I turned off the lights",
        "the lights are on",
        "the lights went out",
        "buy a blue lamp",
        "rhubarb timer",
        "that old packing list",
        "the lamp is red",
        "This is the hall light on.",
        "I'll put the lights on",
        "stop turning the lights off",
        "stop leaving the hall light on",
        "the lights are bright enough",
        "Don't. Turn off the lights.",
        "conservatory, turn the lights off",
        "orangery, turn the lights off",
        "eventually turn the lights off",
        "change the colour of the lights to taupe",
        "change the lights to a bolder colour",
        "it is a white colour",
        "the traffic light was red",
        "switch off the oven",
        "light the fire",
        "lights off at bedtime",
        "put the list in order",
        "turn off the cooling",
        "make the lights red and green",
        "pop the worktop or the hall light on",
        "add pens to the shopping list and the packing list",
        "add Maria to my contacts",
        "how tall is the Eiffel Tower",
    ],
)
def test_a_strange_name_a_spare_word_or_mere_talk_changes_nothing(plan, text):
    assert changes(plan(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "which day does the gardener come",
        "what time does school start",
        "what time is the match",
        "what time is dinner",
        "what date is our anniversary",
    ],
)
def test_the_clock_does_not_answer_when_something_else_happens(plan, text):
    assert not plan(text).is_whole


@pytest.mark.parametrize(
    "text",
    [
        "what's the date of the wedding",
        "what time is it on Venus",
        "what's the weather like on Jupiter",
        "is the alarm armed",
        "have I left any lights burning on the top floor",
        "Roku, skip this",
        "telly turn the volume down",
        "reboot the timer",
        "can you strobe the hall light?",
        "pulse the hall light",
    ],
)
def test_a_guess_drops_no_subject_place_device_or_verb(plan, text):
    assert not plan(text).is_whole


@pytest.mark.parametrize(
    "text",
    ["could you restart the timer", "no lights tonight", "don't touch my alarm", "leave the light"],
)
def test_a_command_is_not_answered_with_a_status(plan, text):
    assert not [step for step in plan(text).steps if step.intent.endswith("query")]


@pytest.mark.parametrize(
    "text", ["turn off the", "douse the lights in", "turn the lights", "I'd like the lights to"]
)
def test_half_a_sentence_is_not_finished_for_the_speaker(plan, text):
    assert not plan(text).is_whole
    assert plan(text).completeness is Completeness.UNFINISHED


@pytest.fixture
def home(tmp_path):
    tones.forget_words()
    home = Home(tmp_path)
    home.engines = replace(home.engines, embedder=model())
    return home


async def test_a_paraphrase_works_by_voice_and_words_left_over_are_asked_about(home):
    await home.kitchen.say("pop the bedroom light on quietly")
    assert "quietly" in await home.kitchen.heard()
    assert home.lit() == set()

    await asyncio.sleep(20)
    await home.kitchen.say("pop the bedroom light on")
    await home.kitchen.heard()
    assert home.lit() == {"bedroom"}


async def test_a_near_tie_that_the_grammar_knows_beats_a_guess(home):
    home.engines.transcriber.nearly_hears = {"put on hall lights": 0.2}
    await home.kitchen.say("pop on all lights")
    await home.kitchen.heard()
    assert home.lit() == {"hall"}


async def test_talk_over_a_reply_is_not_guessed_at(home):
    hall = await home.own_satellite("hall")
    recital = asyncio.create_task(
        home.hub.switchboard.announce("hall", "rain spreads east " * 9, True)
    )
    await asyncio.sleep(2)
    await hall.utter("pop the bedroom light on")
    await hall.heard()
    await recital
    assert home.lit() == set()
    assert home.engines.transcriber.requests[-1] == "pop the bedroom light on"
    assert await home.outcomes() == ["ignored"]


class Letters:
    """An embedder that counts its work."""

    def __init__(self, folder):
        self.folder, self.embedded = folder, []

    def embed(self, text):
        self.embedded.append(text)
        counts = np.array([text.count(letter) for letter in "abcdefgh"], np.float32)
        return counts / np.linalg.norm(counts)


def test_examples_are_embedded_once_and_a_damaged_cache_is_rebuilt(tmp_path):
    Classifier(Letters(tmp_path), [["aab", "abb"], ["ggh"]])
    again = Letters(tmp_path)
    Classifier(again, [["aab", "abb"], ["ggh", "ghh"]])
    assert again.embedded == ["ghh"]

    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    first, second = Classifier(again, [["aab", "abb"], ["ggh", "ghh"]]).scores("hg")
    assert second > 0.5 > first


def test_with_no_model_and_no_network_the_grammar_is_left(monkeypatch, tmp_path, caplog):
    def offline(*_):
        raise ModelError("Cannot download it.")

    monkeypatch.setenv("ROOMTONE_MODELS", str(tmp_path))
    monkeypatch.setattr(embeddings, "download", offline)
    assert embeddings.embedder_if_possible() is None
    assert "Cannot download it." in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "the reading lamp looks good up there",
        "the spotlight looks really nice down by the sofa",
        "I like the reading lamp up there",
        "the hall pendant hangs down over the stairs",
        "the lamp is better on the shelf",
        "the lights look lovely out here",
        "you can turn the reading lamp off with the switch",
        "dim the lights with that dimmer",
    ],
)
def test_a_remark_about_a_light_changes_nothing(plan, text):
    assert changes(plan(text)) == []


@pytest.mark.parametrize(
    "text",
    ["we'll be there in 8 minutes", "I'll be with you in half an hour", "it's in six minutes"],
)
def test_saying_when_something_will_be_starts_no_timer(plan, text):
    assert changes(plan(text)) == []
