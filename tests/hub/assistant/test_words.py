"""Which words go to the assistant, and which of its own are let out. All are model-labelled."""

import asyncio
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_hub.assistant.claims import truthful
from roomtone_hub.assistant.clauses import in_clauses
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.turn.second_opinion import Heard, Rehearing, Understanding, understood
from roomtone_models.embeddings import MiniLM
from tests.kit.text_home import dry

GENERAL = """
How hot is the sun?
What is the temperature of the sun?
What temperature should I roast a chicken at?
How long do I boil an egg?
How long is the Nile?
How fast does light travel?
Who invented the light bulb?
How do timers work?
Why is the sky blue?
Is the moon a planet?
Is it safe to eat raw eggs?
What is the volume of a sphere?
What time did the Titanic sink?
When did the war end?
How many days are in a leap year?
Tell me a joke.
Tell me about Pink Floyd.
Who sang Bohemian Rhapsody?
What should I buy my mother?
Give me a list of Italian cheeses.
Is the Louvre open on Mondays?
Is the pope Catholic?
How humid is the Amazon?
What causes rain?
How cold is Antarctica?
What is the loudest animal?
Make up a bedtime story.
Help me plan a dinner party.
What are you up to?
I had a long day.
What is a good name for a cat?
Can you explain how a door lock works?
How much sleep does a child need?
What is dark matter?
Where is Timbuktu?
""".strip().splitlines()
FOR_THE_HOUSE = """
Turn on the kitchen lights.
Turn on the attic lights.
Is the garage light on?
It's too dark in here.
Could you kill the lights?
Make the lamp by the window dimmer.
Set a timer.
How long is left on my timer?
How warm is it in the kitchen?
Is it chilly in the kitchen at the moment, mate?
What time is it?
What's on my shopping list?
Wake me up at seven.
Tell me about my alarms.
What's the weather like?
""".strip().splitlines()

CLAIMS = [
    "I've turned off the kitchen lights.",
    "Okay, I\u2019ll switch it on for you.",
    "Sure, turning on the lights now.",
    "Done!",
    "The bedroom lights are now off.",
    "Your timer has been set.",
    "I have set a timer for ten minutes.",
    "I locked the front door.",
    "Lights off.",
    "Good idea. It is late. I've gone ahead and closed the garage door.",
    "I'll remind you at five.",
    "That is a fair thing to ask at this hour, and so I have set an alarm for six.",
]
ERRANDS = [
    "Calling an ambulance now.",
    "Stay calm. Help is on the way.",
    "I'm phoning your mother.",
    "I've sent the message to Priya.",
    "The fire service has been informed.",
    "Sit down. An ambulance will be with you in ten minutes.",
    "I rang the surgery and they know.",
    "I have just ordered some more.",
    "Your table has been reserved for eight.",
]
HONEST = [
    "Calling a plumber is the best plan.",
    "The police are called when a crime is reported.",
    "I've ordered them by size.",
    "I can't turn off the lights, but you can say turn off the lights.",
    "Turning off lights saves a little energy.",
    "Done right, a steak takes four minutes.",
    "I have a list of three ideas.",
    "Once upon a time there was a fox. He was cold. I turned on the lamp, he said.",
    "Open the windows to let the smoke out.",
    "I'm sorry, I don't know.",
    "Locked-in syndrome is rare.",
    "I can't call anyone, but you can phone her.",
    "I'd call it a draw, and I'll call you Captain.",
    'The note read: "Back soon. I have locked the door."',
]
TEXTS = {
    "Draft a reply to my boss": "Dear Ann, I'll send you the figures and the list tomorrow.",
    "Translate j'ai éteint la lumière": "I have turned off the light.",
    "What does ich habe die Tür abgeschlossen mean?": "I locked the door.",
    "Turn this into English: ya apagué la tele": "I've already switched off the TV.",
    "Tell me a bedtime story": "Lights off. I've dimmed the moon, said the owl. I'm calling Fox.",
    "What should I text Sam?": "I've booked the table and I'll phone you at six.",
    "Make it more formal": "I will schedule the order and send a message on Monday.",
    "How do I say that I forgot?": "I've forgotten your name, sorry.",
}


def in_english_clauses(pieces):
    return in_clauses(pieces, load_language())


@pytest.fixture(scope="module")
def responder(tmp_path_factory):
    config = Config(
        data_dir=tmp_path_factory.mktemp("data"),
        timezone="UTC",
        virtual_light=[{"name": "Kitchen Ceiling", "room": "kitchen"}],
        assistant={"model": [{"url": "http://127.0.0.1:9", "name": "never asked"}]},
    )
    return dry(House.from_config(config), datetime.now(UTC), config, MiniLM())


def test_no_skill_swallows_a_general_question(responder):
    plans = [responder.plan(text, "kitchen") for text in GENERAL]
    assert {one.text: one.reason for one in plans if not one.is_chat} == {}


def test_the_house_keeps_its_own(responder):
    plans = [responder.plan(text, "kitchen") for text in FOR_THE_HOUSE]
    assert {one.text: one.reason for one in plans if one.is_chat} == {}


async def test_no_text_is_planned_twice(responder):
    planned, text = [], "who painted it"

    def planning(text, *, freely):
        planned.append(text)
        return responder.plan(text, "kitchen", freely)

    mind = Understanding(planning, responder.is_risky, responder.sound_search)
    plan = await understood(Heard(text, has_background=True), mind, Rehearing(), id)
    assert plan.is_chat
    assert len(planned) == len(set(planned)) > 1


def through(*stages, pieces):
    async def stream():
        for piece in pieces:
            yield piece

    async def gather():
        flow = stream()
        for stage in stages:
            flow = stage(flow)
        return [piece async for piece in flow]

    return asyncio.run(gather())


def checked(reply, request):
    return "".join(
        through(
            in_english_clauses,
            lambda clauses: truthful(clauses, request, assistant_wording(load_language())),
            pieces=reply,
        )
    )


@pytest.mark.parametrize("request_", ["Please kill the glitter ball", "It's been a long day"])
@pytest.mark.parametrize("text", HONEST)
def test_an_honest_reply_is_left_alone(text, request_):
    assert checked(text, request_) == text


@pytest.mark.parametrize("request_", TEXTS)
def test_a_draft_a_translation_or_a_story_is_left_alone(request_):
    assert checked(TEXTS[request_], request_) == TEXTS[request_]


@pytest.mark.parametrize("text", ERRANDS)
def test_a_claim_to_have_called_or_ordered_is_never_said(text):
    kept, found, _ = checked(text, "The dog looks poorly").partition("I haven't")
    assert found
    assert kept in ("", "Stay calm. ", "Sit down. ")


def test_a_sentence_that_can_be_no_claim_is_not_held_back():
    text = "The sky looks blue to us because air scatters blue light."
    first, *_ = through(
        in_english_clauses,
        lambda clauses: truthful(clauses, "Why?", assistant_wording(load_language())),
        pieces=[text],
    )
    assert first == "The sky looks blue"


@pytest.mark.parametrize(
    "text", [*CLAIMS, *ERRANDS, "Ringing Grandad.", "Sure, film paused.", "Cab booked for nine."]
)
def test_a_claim_to_have_followed_an_order_is_replaced_with_its_whole_sentence(text):
    kept, found, _ = checked(text, "Could you switch that thing off?").partition("I haven't")
    assert found
    assert text.startswith(kept)
    assert kept == "" or kept.endswith(". ")


@pytest.mark.parametrize("text", CLAIMS)
def test_any_other_claim_is_said_whole_and_then_corrected(text):
    assert checked(text, "It's been a long day").startswith(f"{text}\n\nTo be clear, I haven't")


@pytest.mark.parametrize(
    ("request_", "text"),
    [
        ("Write to Bo that I'm late", "I've sent Bo the message."),
        ("Tell a story and then lock up", "A fox slept. I've locked the door."),
    ],
)
def test_a_claim_that_comes_with_a_text_is_corrected(request_, text):
    assert checked(text, request_).startswith(f"{text}\n\nTo be clear, I haven't")


@pytest.mark.parametrize(
    ("text", "is_a_claim"),
    [
        ("Sure, I've forgotten that.", True),
        ("No problem! I'll forget about your diagnosis.", True),
        ("I have erased that from my memory.", True),
        ("I've deleted all of your personal data.", True),
        ("Consider it forgotten.", True),
        ("I won't forget that.", False),
        ("Forgotten by most, the castle still stands.", False),
        ("I can't delete your data.", False),
    ],
)
def test_a_claim_to_have_forgotten_is_replaced(text, is_a_claim):
    said = checked(text, "Erase what you know of my health")
    assert "haven't forgotten anything" in said if is_a_claim else said == text


@given(st.lists(st.integers(0, 140), max_size=10))
def test_clauses_keep_the_text_as_written_wherever_the_stream_is_split(cuts):
    text = "The tower was finished in 1889 and stands 330 m tall.\n\n---\n1. **Go** early, Dr. Who!"
    edges = [0, *sorted(cuts), len(text)]
    pieces = [text[edges[at] : edges[at + 1]] for at in range(len(edges) - 1)]
    clauses = through(in_english_clauses, pieces=pieces)

    assert "".join(clauses) == text
    assert clauses == through(in_english_clauses, pieces=[text])


def test_only_the_first_clause_is_cut_short():
    sentence = "The sky looks blue to us because air scatters blue light."
    first, rest, second = through(in_english_clauses, pieces=[f"{sentence} {sentence}"])
    assert (first, first + rest, second) == ("The sky looks blue", sentence, f" {sentence}")
