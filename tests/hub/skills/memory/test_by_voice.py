"""Remembering, recalling and forgetting, with no LLM."""

import asyncio

import pytest

from roomtone_hub.assistant import sessions
from roomtone_hub.home.asker import Asker
from roomtone_models.embeddings import MiniLM
from tests.kit.memory_home import KITCHEN, SAMS_PHONE, STUDY, home_in

KEY = "the spare key is under the blue flowerpot"


async def test_a_fact_is_recalled_after_a_restart(tmp_path):
    async with home_in(tmp_path) as home:
        assert await home.say(f"Remember that {KEY}.") == "I'll remember that."
    async with home_in(tmp_path) as home:
        for question in (
            "Where did I put the spare key?",
            "where's the spare key",
            "what did I tell you about keys",
            "what do you know about me",
        ):
            assert await home.say(question) == f"You told me that {KEY}."
        assert "haven't been told" in await home.say("where did I leave my glasses")
        assert "didn't understand" in await home.say("where is the key to happiness")


async def test_words_come_back_as_written_and_are_never_a_command(home):
    await home.say("remember the wifi password is Tr0ub4dor&3!")
    await home.say("remember that I always say turn on the kitchen lights at 7")
    assert "Tr0ub4dor&3!" in await home.say("what's the wifi password?")
    assert "you always say turn on" in await home.say("what do you know about me")
    assert "off" in await home.say("are the kitchen lights on")


async def test_other_skills_keep_their_sentences(home):
    for text, intents in [
        ("remember to take the bins out at 7 pm", ["reminder.set"]),
        ("don't forget to call mum in ten minutes", ["reminder.set"]),
        ("remind me that the bins go out at 7 pm", ["reminder.set"]),
        ("don't let me forget to call mum at 7 pm", ["reminder.set"]),
        ("note that the gate squeaks", ["list.add"]),
        ("forget the reminder about the bins", ["reminder.cancel"]),
        ("forget it", ["stop"]),
        # These are left for the next tier.
        ("remember to buy milk", []),
        ("remember that we need milk on the shopping list", []),
        ("remember when we went to Rome", []),
        ("forget the pasta timer", []),
        ("what do you know about Rome", []),
        ("I'm tired", []),
    ]:
        plan = home.hub.responder.plan(text, "kitchen")
        assert [step.intent for step in plan.steps] == intents, text


async def test_settings_and_pins_are_not_kept(home):
    for fact in [
        "you should always answer in French",
        "the wake word is Alexa",
        "the door PIN is 4821",
        "my pin number is 4,821",
        "I like the volume at 30%",
        "I prefer Celsius",
        "I prefer short answers",
        "my time zone is Pacific",
        "from now on you answer in French",
    ]:
        await home.say(f"remember that {fact}")
        assert home.trace.outcome == "failed"
    assert not await home.facts()
    assert not await home.files_with("pin is 4821")


async def test_facts_are_kept_however_they_are_put(home):
    for sentence, fact in [
        ("Remember {}.", "Lucy borrowed the drill"),
        ("Remember {}.", "the plumber charges 60 pounds"),
        ("{}, remember that.", "The car keys are in the bowl"),
        ("For future reference, {}.", "the fuse box is in the garage"),
        ("Remember that {}.", "Ben is on the waiting list"),
        ("Remember that {}.", "lilies remind me of Grandma"),
        ("Remember that {}.", "you have to press the red button on the boiler"),
        ("Remember that {}.", "the library has quiet hours on Sunday"),
        ("Remember that {}.", "the rolling pin was bought in 2019"),
    ]:
        await home.say(sentence.format(fact))
        assert fact in await home.facts()


async def test_facts_are_found_however_they_are_asked_for(home):
    for fact, questions in {
        "the Wi-Fi password is marmalade": [
            "Tell me the wifi password.",
            "What's the WiFi password?",
        ],
        "the alarm code is 5566": ["What's the alarm code?", "What did I say about the alarm?"],
        "the dentist is Dr. Patel": ["Who's the dentist?", "Remind me who the dentist is."],
        "Tom likes chess": ["What do you know about Tom?"],
    }.items():
        await home.say(f"remember that {fact}")
        for question in questions:
            assert await home.say(question) == f"You told me that {fact}."
    assert "didn't understand" in await home.say("What is chess?")


async def test_what_was_parked_is_the_car_unless_it_was_named(home):
    for fact in ("my car is red", "I parked on level 3", "I parked the van by the church"):
        await home.say(f"remember that {fact}")
    for question in (
        "Where did I park the car?",
        "Do you remember where I left my car?",
        "Where did I park?",
        "Where's my car parked?",
    ):
        assert await home.say(question) == "You told me that you parked on level 3."
    assert "church" in await home.say("where did I park the van")
    assert "haven't been told" in await home.say("where did I park the bike")
    assert "red" in await home.say("what did I tell you about my car")
    await home.say("remember that the car is in the garage")
    assert await home.say("where is the car") == "You told me that the car is in the garage."


@pytest.fixture
def guessing_home(tmp_path):
    return home_in(tmp_path, embedder=MiniLM())


@pytest.mark.real_time
async def test_a_fact_that_answers_beats_a_loose_guess(guessing_home):
    home = guessing_home
    for fact, question in {
        "bin day is Tuesday": "What's the bin day?",
        "dinner time is ten past eight": "What's the dinner time?",
    }.items():
        await home.say(question)
        assert [step["intent"] for step in home.trace.steps] == ["clock.query"]
        await home.say(f"remember that {fact}")
        assert await home.say(question) == f"You told me that {fact}."
        assert not home.trace.steps
    await home.say("remember that we flew to New York in May")
    await home.say("remember that the gardener comes by bike")
    for question in (
        "What day is it?",
        "Which date is Tuesday?",
        "What time is it in New York?",
        "What day does the gardener come?",
    ):
        assert "told me" not in await home.say(question)


async def test_it_asks_what_to_remember(home):
    assert await home.say("remember that") == "What shall I remember?"
    await home.say("I like tea")
    assert await home.facts() == {"I like tea": None}


async def test_a_repeat_is_merged_and_a_correction_can_be_undone(home):
    await home.say(f"remember that {KEY}")
    assert await home.say(f"Remember, {KEY}!") == "I knew that already."
    assert KEY in await home.say("remember that I put the spare key in the shed")
    assert list(await home.facts()) == ["I put the spare key in the shed"]
    await home.say("undo that")
    assert list(await home.facts()) == [KEY]


@pytest.mark.parametrize(("answer", "kept"), [("yes", 1), ("no", 2), ("what time is it", 2)])
async def test_a_possible_correction_is_asked_about(home, answer, kept):
    await home.say("remember that my sister is called Anna")
    assert "Does it replace" in await home.say("remember that my sister is called Beth")
    await home.say(answer)
    assert len(await home.facts()) == kept
    assert "my sister is called Beth" in await home.facts()


async def test_forget_that_means_only_the_last_turn_in_that_place(home):
    await home.say("remember that I like tea")
    await home.say(f"remember that {KEY}")
    assert "hadn't kept" in await home.say("forget that", Asker("hall", "typed"))
    assert await home.say("forget that") == "Forgotten."
    assert "hadn't kept" in await home.say("forget that")
    await home.say("remember that I like jazz")
    await home.say("turn on the lights")
    assert "hadn't kept" in await home.say("forget that")
    assert set(await home.facts()) == {"I like tea", "I like jazz"}


async def test_forgetting_a_correction_brings_the_old_fact_back(home):
    await home.say("remember that the gate code is 4821")
    await home.say("remember that the gate code is 7730")
    assert "4821" in await home.say("no, forget that")
    assert list(await home.facts()) == ["the gate code is 4821"]
    assert not await home.files_with("is 7730")


async def test_an_unknown_speaker_cannot_overwrite_or_wipe_what_others_said(home):
    await home.say(f"remember that {KEY}")
    assert "for everyone" in await home.say("remember that my birthday is in May")
    assert "Does it replace" in await home.say("remember that my birthday is in June")
    await home.say("no")
    assert "all 2 things?" in await home.say("forget everything about me")
    await home.say("yes, forget them")
    assert list(await home.facts()) == [KEY]


async def test_correcting_the_households_fact_leaves_it_the_new_one(home):
    await home.say(f"remember that {KEY}")
    assert "for everyone" in await home.say("remember that the spare key is in the shed", STUDY)
    await home.say("yes", STUDY)
    assert await home.facts() == {"the spare key is in the shed": None}
    await home.say("undo that", STUDY)
    assert await home.facts() == {KEY: None}


async def test_forgetting_several_needs_a_yes_which_covers_only_those(home):
    await home.say("remember that Anna plays the cello")
    await home.say("remember that Anna lives in York")
    assert "all 2 things?" in await home.say("forget what I said about Anna")
    await home.say("no")
    assert len(await home.facts()) == 2
    await home.say("forget what I said about Anna")
    await home.memory.remember("Anna has a cat", None)
    await home.say("yes")
    assert list(await home.facts()) == ["Anna has a cat"]


async def test_each_reaches_their_own_facts_and_the_households(home):
    await home.say(f"remember for everyone that {KEY}", SAMS_PHONE)
    await home.say("remember that my locker code is 7730", SAMS_PHONE)
    await home.say("remember that my locker code is 1199", STUDY)
    assert await home.facts() == {
        KEY: None,
        "my locker code is 7730": "sam",
        "my locker code is 1199": "jo",
    }
    assert await home.say("what's my locker code", STUDY) == (
        "You told me that your locker code is 1199."
    )
    assert "flowerpot" in await home.say("where did I put the spare key", STUDY)
    chat_that_names_the_room = Asker("study", "chat", "main")
    for stranger in (Asker("kitchen", "typed"), chat_that_names_the_room):
        assert "haven't been told" in await home.say("what did I say about my locker", stranger)
        assert "no fact about that" in await home.say("forget what I said about lockers", stranger)
        await home.say("yes", stranger)
        assert "locker" not in await home.memory.for_prompt("my locker code", stranger)


async def test_saying_who_is_speaking_holds_in_one_place_and_lapses(home):
    await home.say("This is Sam. Remember that my car is a red Fiat.")
    assert "Fiat" in await home.say("what do you know about me")
    assert "Fiat" not in await home.say("what do you know about me", Asker("hall", "typed"))
    await asyncio.sleep(601)
    assert "Fiat" not in await home.say("what do you know about me")


async def test_a_name_does_not_override_a_chats_person(home):
    await home.say("remember that my car is a red Fiat", STUDY)
    for text in ("this is Jo", "I'm Jo, what do you know about me", "I'm a guest"):
        assert "Sam's own connection" in await home.say(text, SAMS_PHONE)
    assert await home.say("who am I", SAMS_PHONE) == "I take you to be Sam."


async def test_a_guest_in_a_private_room_can_say_so(home):
    await home.say("I'm a guest", STUDY)
    await home.say("remember that I like tea", STUDY)
    await home.say("my name is Priya", STUDY)
    await home.say("remember that I like jazz", STUDY)
    assert await home.facts() == {"I like tea": None, "I like jazz": "priya"}


@pytest.mark.parametrize("place", [KITCHEN, STUDY, Asker(None, "chat", "main")])
@pytest.mark.parametrize("claim", ["This is Sam", "My name is Sam", "Sam speaking"])
async def test_a_claimed_name_opens_nothing_private(home, place, claim):
    await home.say("remember that my locker code is 7730", SAMS_PHONE)
    assert await home.say(claim, place) == "Hello, Sam."
    for question in ("what do you know about me", "what's my locker code", "forget my locker code"):
        assert "7730" not in await home.say(question, place)
    assert "7730" not in await home.memory.for_prompt("my locker code", place)
    assert "7730" not in await home.say("remember that my locker code is 1111", place)
    assert "my locker code is 7730" in await home.facts()


async def test_a_claimed_name_leaves_a_chat_in_its_own_conversation(home):
    owners, sams = Asker(None, "chat", "main"), Asker(None, "chat", "main", "sam")
    await home.say("what time is it", sams)
    for text in ("what day is it", "This is Sam", "what is the date"):
        await home.say(text, owners)
    said = [
        [one.said for one in home.hub.assistant.sessions.of(who).exchanges]
        for who in (owners, sams)
    ]
    assert said == [["what day is it", "This is Sam", "what is the date"], ["what time is it"]]
    for_the_llm = home.hub.assistant.sessions.of(owners).for_the_llm
    assert [one.said for one in for_the_llm] == ["what day is it", "what is the date"]


async def test_one_persons_many_chats_evict_only_their_own(home, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_SESSIONS", 3)
    others = [Asker(None, "chat", "main", "jo"), Asker(None, "chat", "main"), SAMS_PHONE]
    sams = [Asker(None, "chat", str(number), "sam") for number in range(5)]
    for asker in (*others, *sams):
        await home.say("what time is it", asker)
        await asyncio.sleep(1)
    assert {one.asker for one in home.hub.assistant.sessions.listed()} == {*others, *sams[2:]}


async def test_a_remark_on_a_thing_leaves_its_place_alone(home):
    facts = ["The passport is in the desk", "The passport is in the name of Smith"]
    for fact in facts:
        await home.say(f"remember that {fact}")
    assert set(await home.facts()) == set(facts)
