import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.language.free_text import written_words
from roomtone_hub.support.words import split_words
from tests.kit.text_home import dry

responder = dry()

MEANINGS = {
    "sensor.query": """how warm is it in here; what's the temperature; how humid is the bedroom
        is anyone in the office; which room is the most humid; what's the coldest room
        how cold did the bedroom get last night; kitchen temperature; is anybody home
        what was the average humidity in the hall over the last 3 days; what's the air pressure""",
    "threshold.set": """tell me if the bedroom goes over 70 percent
        let me know when the temperature in the hall drops below -2.5
        warn me if it gets colder than 15 degrees in the office""",
    "threshold.query": "what alerts are set; list my alerts",
    "threshold.cancel": "cancel the hall alert; stop telling me about the hall; delete all alerts",
    "list.add": """add light bulbs to my shopping list; put milk on the list; make a note to ring Jo
        add turn off the lights to my to-do list; create a list called camping
        note that the timer is broken and turn on the lights""",
    "list.remove": "take milk off the shopping list; clear the shopping list; delete my last note",
    "list.query": "what's on my list; read my notes; is tea on the list; what lists do I have",
    "volume.up": "louder; turn it up; turn up the volume in the hall; speak up a bit",
    "volume.down": "quieter please; turn the volume down; that's too loud; turn the music down",
    "volume.set": "set the volume to 50%; volume five; turn the volume up to 80; full volume",
    "volume.mute": "mute; mute the bedroom; turn off the sound; mute all speakers",
    "volume.unmute": "unmute; turn the sound back on",
    "volume.query": "what's the volume; are you muted; volume 5?",
    "announce": """announce that dinner is ready; tell everyone to turn off the lights
        tell the bedroom it's late and turn on the lights; announce dinner is in ten minutes""",
    "music.play": """play turn off the lights by Nelly Furtado; play some jazz; put on some music
        play love me and turn on the charm; play set a timer for five minutes; play stop""",
    "music.pause": "pause; stop the music; turn off the music",
    "music.resume": "resume; keep playing",
    "music.next": "next song; skip this track",
    "music.previous": "play the previous song",
    "music.query": "what's playing; who sings this",
    "weather.query": """what's the weather like in Leeds tomorrow; how cold is it outside
        will it rain this weekend; do I need an umbrella; what's the temperature outside""",
    "lights.brighter": "turn the lights up",
    "timer.add": "add 5 minutes to the timer",
}


def intents(text):
    return [step.intent for step in responder.plan(text, "kitchen").steps]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        (text.strip(), intent)
        for intent, texts in MEANINGS.items()
        for text in texts.replace("\n", ";").split(";")
    ],
)
def test_a_sentence_means_one_thing(text, intent):
    assert intents(text) == [intent]


def test_the_news_is_not_music():
    assert intents("play the news") == ["news.query"]


def test_a_request_can_stand_beside_one_with_free_text():
    assert intents("add tea to the list and turn on the lights") == ["list.add", "lights.on"]
    assert intents("add tea to the list and add a map to the packing list") == ["list.add"] * 2
    assert intents("add a minute to the timer and add tea to the list") == ["timer.add", "list.add"]


@pytest.mark.parametrize(
    "command", ["add milk to the list", "mute the hall", "announce lunch", "clear my notes"]
)
@pytest.mark.parametrize("frame", ["don't {}", "why did you {}", "did you {}", "should I {}"])
def test_questions_and_negations_change_nothing(frame, command):
    assert all(intent.endswith(".query") for intent in intents(frame.format(command)))


@pytest.mark.parametrize(
    "text",
    [
        "mute the shed",
        "announce in the shed that lunch is ready",
        "how warm is the shed",
        "tell me if the shed goes over 20 degrees",
    ],
)
def test_an_unknown_room_is_asked_about(text):
    reply = responder.foresee(responder.plan(text, "kitchen"))
    assert reply == "I don't know a room called shed. Which room?"


def test_music_and_weather_are_answered_truthfully():
    for text in ("play some jazz", "what's the forecast"):
        assert "nothing is set up" in responder.foresee(responder.plan(text, "kitchen"))


@given(st.text())
def test_written_words_are_the_plain_ones(text):
    assert written_words(text) == split_words(text)


STARTS = "add|tell me if|how cold did|set the volume to|announce|what was the|remove|note that"
WORDS = """the hall shed it goes get over below -5 0 70 999999999 percent degrees humidity last
night in days temperature to my list shopping from notes and , {x} ?"""


@settings(max_examples=150)
@given(st.sampled_from(STARTS.split("|")), st.lists(st.sampled_from(WORDS.split())))
def test_any_words_get_a_reply(start, words):
    reply = responder.foresee(responder.plan(" ".join([start, *words]), "kitchen"))
    assert reply
    assert "went wrong" not in reply
