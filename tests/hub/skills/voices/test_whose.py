"""What "my" means in a room that several people share."""

from contextlib import asynccontextmanager
from itertools import cycle

import pytest

from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker, Recognition
from tests.kit import music_home
from tests.kit.text_home import Home, dry, make_house

ANNA, BEN = (Asker("kitchen", person=one, recognition=Recognition.KNOWN) for one in ("anna", "ben"))
MAX = Asker("kitchen", person="max", recognition=Recognition.CHILD)
SOMEONE = Asker("kitchen", recognition=Recognition.UNKNOWN)


@pytest.fixture
def say(tmp_path):
    return talking(tmp_path)


@asynccontextmanager
async def talking(tmp_path):
    async with Home(tmp_path).running() as home:

        async def say(asker, text):
            *_, trace = [one async for one in home.responder.answer_typed(text, asker)]
            return trace.reply

        yield say


async def test_no_follow_up_gives_away_what_was_anothers(say):
    tries = ["say that again", "and tomorrow", "no, at 6", "cancel that", "move it to 7", "read it"]
    for own in ("remind me at 5 pm to buy roses", "what are my reminders", "take a note buy roses"):
        for other, text in zip(cycle([BEN, SOMEONE, SOMEONE]), tries):
            await say(ANNA, own)
            assert "roses" not in await say(other, text), (own, text)
    assert "roses" in await say(ANNA, "read my notes")
    for _ in range(2):
        assert "roses" in await say(ANNA, "say that again")
    assert "roses" not in await say(BEN, "say that again")


async def test_what_is_the_households_may_be_followed_up_by_anyone(say):
    told = await say(ANNA, "what time is it")
    assert await say(SOMEONE, "say that again") == told
    await say(ANNA, "add milk to the shopping list")
    assert "eggs" in await say(SOMEONE, "and eggs")


async def test_an_answer_too_short_to_recognise_is_from_whoever_was_asked(say):
    await say(ANNA, "remind me to buy roses")
    assert "roses" not in await say(BEN, "at 5 pm")
    await say(ANNA, "remind me to buy roses")
    await say(SOMEONE, "at 5 pm")
    assert "roses" in await say(ANNA, "what are my reminders")
    assert "roses" not in await say(SOMEONE, "what are my reminders")


async def test_an_unknown_voice_is_told_so_only_if_it_matters(say):
    for text in ("what are my reminders", "read my notes", "what do you know about me"):
        assert (await say(SOMEONE, text)).startswith("I'm not sure who's speaking")
        assert "not sure" not in await say(ANNA, text) + await say(Asker("kitchen"), text)
    for text in ("add tea to my shopping list", "cancel my timer", "say that again for me"):
        assert "who's speaking" not in await say(SOMEONE, text)


async def test_a_child_gets_no_more_through_a_routine_or_a_delay(say):
    await say(ANNA, "add milk to the shopping list")
    for text in ("every day at 7 pm clear the shopping list", "clear the shopping list at 7 pm"):
        assert "7" not in await say(MAX, text)


def test_my_room_is_theirs_from_anywhere_but_not_in_free_text(tmp_path):
    config = Config(data_dir=tmp_path, timezone="UTC", person=[{"name": "Anna", "room": "bedroom"}])
    house = make_house()
    house.people = tuple(config.person)
    responder = dry(house, config=config)

    def rooms(text, asker=ANNA):
        steps = responder.plan(text, asker).steps
        return {one.room for step in steps for one in house.find(step.ids)}

    for text in ("turn on my light", "dim the lights in my room", "switch my spotlight off"):
        assert rooms(text) == {"bedroom"}, text
    assert rooms("turn on my light", BEN) == rooms("turn on my light", SOMEONE) == {"kitchen"}
    assert rooms("turn on my reading lamp") == {"living room"}
    assert rooms("turn off my hall lights") == {"hall"}
    for text in ("remind me at 5 pm to tidy my room", "announce come to my room"):
        assert "bedroom" not in repr(responder.plan(text, ANNA).steps)


async def test_my_playlist_is_the_one_with_my_name_if_there_is_one(tmp_path):
    music_home.write_tone(tmp_path / "music/one.wav", 300, 1)
    for name in ("Workout", "Anna's Workout", "Max workout", "Ben"):
        (tmp_path / f"music/{name}.m3u").write_text("one.wav")
    async with music_home.Home(tmp_path, folder=tmp_path / "music").running() as home:
        for asker, words, name in (
            (ANNA, "my workout playlist", "Anna's Workout"),
            (MAX, "my workout playlist", "Max workout"),
            (BEN, "my workout playlist", "Workout"),
            (BEN, "my playlist", "Ben"),
            (ANNA, "the workout playlist", "Workout"),
        ):
            reply = await home.responder.runner.run(home.responder.plan(f"play {words}", asker))
            assert reply.text == f"Playing the playlist {name}."
