import asyncio

import pytest

from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.music.terms import Trouble
from tests.kit.music_home import Home, write_tone
from tests.kit.text_home import dry

responder = dry()

REQUESTS = {
    "play so what": ("Playing So What by Miles Davis.", 300),
    "play hello by lionel ritchie": ("Playing Hello by Lionel Richie.", 700),
    "Play the song Hello by Adel, please.": ("Playing Hello by Adele.", 600),
    "play the album kind of blue": ("Playing the album Kind of Blue by Miles Davis.", 300),
    "play something by arrowsmith": ("Playing Aerosmith.", 800),
    "put on some soul music": ("Playing Soul.", 700),
    "play some rock": ("Playing Hard Rock.", 800),
    "start my dinner playlist": ("Playing the playlist Dinner.", 700),
    "Could you put on Kind of Blue?": ("Playing the album Kind of Blue by Miles Davis.", 300),
    "play Adele's Hello instead": ("Playing Hello by Adele.", 600),
    "put some soul on": ("Playing Soul.", 700),
    "play the Adele song Hello": ("Playing Hello by Adele.", 600),
    "play the Aerosmith album Toys": ("Playing the album Toys by Aerosmith.", 800),
    "play Adele's album 25": ("Playing the album 25 by Adele.", 600),
    "play all my Lionel Richie songs": ("Playing Lionel Richie.", 700),
    "put Adele on in the kitchen": ("Playing Adele.", 600),
    "play toys in the attic": ("Playing Toys in the Attic by Aerosmith.", 800),
}

MEANINGS = {
    "music.play": "shuffle my dinner playlist; in the bedroom play jazz; put the radio on",
    "music.pause": "pause the music everywhere; stop the music in the bedroom; stop all the music",
    "music.resume": "resume in the bedroom; turn the music back on; play it",
    "music.previous": "go back; go back a track; start it over; play that again; restart this song",
    "music.next": "play something else; play next; play another song",
    "music.repeat": "repeat on; put this song on repeat; loop this album",
    "music.unrepeat": "turn off loop; turn off repeat; stop repeating",
    "music.shuffle": "shuffle; turn shuffle on",
    "music.unshuffle": "shuffle mode off; stop shuffling; turn off shuffle",
    "music.move": "move it to the bedroom; move the music in here; play it in the hall instead",
    "music.add": "play it everywhere; play this in the bedroom too; add the bedroom to the music",
    "music.drop": "drop the bedroom; remove the bedroom from the music",
    "music.sleep": "stop the music in half an hour; set a sleep timer for 20 minutes",
    "music.sleep.cancel": "cancel the sleep timer",
    "music.sleep.query": "how long is left on the sleep timer; when will the music stop",
    "music.query": "what am I listening to; who's singing; what's the song called",
    "lights.on": "put the lights on",
    "timer.set": "set a tea timer for 20 minutes",
    "list.add": "add music to my shopping list",
}


@pytest.mark.parametrize(("intent", "texts"), MEANINGS.items())
def test_a_sentence_means_one_thing(intent, texts):
    for text in texts.split("; "):
        assert [step.intent for step in responder.plan(text, "kitchen").steps] == [intent], text


def test_the_place_and_the_length_are_no_part_of_the_name():
    text = "play Dancing in the Dark in the bedroom and the hall for an hour"
    (step,) = responder.plan(text, "kitchen").steps
    assert (step.name, step.targets) == ("Dancing in the Dark", ("bedroom", "hall"))
    assert step.seconds == 3600
    (step,) = responder.plan("play Everywhere by Fleetwood Mac", "kitchen").steps
    assert step.name == "Everywhere by Fleetwood Mac"


@pytest.mark.parametrize(
    ("text", "title", "others"),
    [
        ("Play some jazz and turn off the lights.", "some jazz", "lights.off"),
        ("Can you play Twist and Shout, then dim the lights?", "Twist and Shout", "lights.dimmer"),
        ("play Adele in the hall and then set a timer for 5 minutes", "Adele", "timer.set"),
        ("play Adele and add tea to the list and turn it up", "Adele", "list.add volume.up"),
        ("play Adele and turn off the lights in 10 minutes", "Adele", "lights.off"),
    ],
)
def test_a_command_may_follow_a_title(text, title, others):
    first, *rest = responder.plan(text, "kitchen").steps
    assert (first.intent, first.name, first.at) == ("music.play", title, None)
    assert [step.intent for step in rest] == others.split()


@pytest.mark.parametrize(
    "title",
    """Simon and Garfunkel; Twist and Shout; Here and Then; Faster and Louder; Stop and Stare
    Shut Up and Play the Hits; Kiss and Tell Everyone You Know; Thank You and Good Night
    Smile and Turn On the Charm; Get Up and Stop It Now; Stay and Set a Timer""".replace(
        "\n    ", "; "
    ).split("; "),
)
def test_a_title_with_an_and_stays_whole(title):
    (step,) = responder.plan(f"play {title}", "kitchen").steps
    assert step.intent == "music.play"
    assert title in (step.name, dict(step.slots).get("whole"))


async def test_a_title_in_the_folder_wins_over_a_command_at_its_end(tmp_path):
    title = "Come Home and Turn Off the Lights"
    write_tone(tmp_path / "music/1.flac", 300, title=title, artist="Adele", genre="Jazz")
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        assert await home.say(f"play {title}") == f"Playing {title} by Adele."
        plan = home.responder.plan("play some jazz and turn off the lights", "kitchen")
        assert [step.intent for step in plan.steps] == ["music.play", "lights.off"]


async def test_each_kind_of_request_plays_what_its_reply_says(home):
    for text, (reply, pitch) in REQUESTS.items():
        assert home.responder.foresee(home.responder.plan(text, "kitchen")) == reply
        assert await home.say(text) == reply
        await home.hears(kitchen=pitch)
    assert await home.say("play some music") == "Playing some music."


@pytest.mark.parametrize("text", ["play", "shuffle", "play the music in here", "play in here"])
async def test_with_nothing_to_resume_some_music_starts(home, text):
    assert await home.say(text) == "Playing some music."


async def test_an_album_plays_in_order_to_its_end(home):
    await home.say("play kind of blue")
    await asyncio.sleep(19.5)  # the second track is being decoded by now
    assert await home.say("what's playing") == "This is So What by Miles Davis."
    await asyncio.sleep(45)
    assert home.speakers["kitchen"].pitches == [300, 400, 500]
    assert await home.say("what's playing") == "I'm not playing any music."


async def test_pausing_skipping_and_going_back(home):
    await home.say("play kind of blue")
    await home.hears(kitchen=300)
    for text, reply, pitches in [
        ("next", "Skipped.", {"kitchen": 400}),
        ("pause", "Paused.", {}),
        ("what's playing", "Freddie Freeloader by Miles Davis is paused.", {}),
        ("play", "Resuming.", {"kitchen": 400}),
        ("previous", "Going back.", {"kitchen": 300}),
        ("stop", "", {}),
        ("skip this song", "Skipped.", {"kitchen": 400}),
        ("never mind", "", {"kitchen": 400}),
        ("next", "Skipped.", {"kitchen": 500}),
        ("next", "That's the last track.", {"kitchen": 500}),
    ]:
        assert await home.say(text) == reply
        await asyncio.sleep(1)
        await home.hears(**pitches)


async def test_shuffle_changes_only_what_is_to_come(home, monkeypatch):
    monkeypatch.setattr("random.shuffle", list.reverse)
    await home.say("play kind of blue")
    await home.hears(kitchen=300)
    assert await home.say("shuffle") == "Shuffle is on."
    await home.say("next")
    await home.hears(kitchen=500)
    assert await home.say("shuffle off") == "Shuffle is off."
    assert await home.say("next") == "That's the last track."


async def test_a_track_or_all_of_them_repeat(home):
    assert await home.say("play my dinner playlist on repeat") == (
        "Playing the playlist Dinner on repeat."
    )
    await asyncio.sleep(45)
    assert await home.say("put this song on repeat") == "This track will repeat."
    await asyncio.sleep(20)
    assert home.speakers["kitchen"].pitches == [700, 600, 700]
    assert await home.say("what album is this") == (
        "This is Hello by Lionel Richie, from the album Can't Slow Down."
    )
    await home.say("repeat off")
    await asyncio.sleep(40)
    assert not home.music.playing()


async def test_music_starts_at_a_time_and_spares_a_room(home):
    assert await home.say("play adele in the bedroom in 2 minutes") == (
        "I'll play adele in 2 minutes."
    )
    await asyncio.sleep(119)
    assert not home.music.playing()
    await home.hears(bedroom=600)
    await home.say("play so what everywhere but here")
    await home.hears(bedroom=300, living_room=300)
    await home.say("play it everywhere except the bedroom")
    await home.hears(kitchen=300, living_room=300)


async def test_a_title_may_end_like_an_aside(tmp_path):
    for title in ("Wish You Were", "Wish You Were Here", "Here I Go", "Here I Go Again"):
        write_tone(tmp_path / f"music/{title}.wav", 300, 1)
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        assert await home.say("play wish you were here") == "Playing Wish You Were Here."
        assert await home.say("play here I go again") == "Playing Here I Go Again."
        assert await home.say("play here I go now") == "Playing Here I Go."


async def test_music_moves_spreads_and_leaves_a_room(home):
    await home.say("play so what")
    assert await home.say("move it to the bedroom") == "Moved to the bedroom."
    await home.hears(bedroom=300)
    assert await home.say("play it in here too") == "Now playing in the bedroom and the kitchen."
    assert await home.say("play it everywhere") == "Now playing everywhere."
    await home.hears(kitchen=300, bedroom=300, living_room=300)
    assert await home.say("stop the music in the bedroom") == "Stopped in the bedroom."
    await home.hears(kitchen=300, living_room=300)
    await home.say("play adele")
    await home.hears(kitchen=600, living_room=600)


@pytest.mark.parametrize("text", ["also play in the bedroom", "play in the bedroom too"])
async def test_play_with_only_a_room_spreads_what_is_playing(home, text):
    await home.say("play so what")
    await home.say(text)
    await home.hears(kitchen=300, bedroom=300)
    await home.say("only play in the bedroom")
    await home.hears(bedroom=300)


async def test_it_is_the_music_that_was_just_spoken_of(home):
    await home.say("play so what")
    await home.say("play adele in the bedroom")
    assert await home.say("turn it off") == "Paused in the bedroom."
    await home.hears(kitchen=300)
    assert await home.say("turn it back on") == "Resuming in the bedroom."
    await home.hears(kitchen=300, bedroom=600)
    assert await home.say("play it again") == "From the start."
    assert await home.say("play Shake It Off") == "I couldn't find Shake It Off."


async def test_rooms_play_different_things(home):
    await home.say("play so what")
    assert await home.say("play adele in the bedroom") == "Playing Adele in the bedroom."
    await home.hears(kitchen=300, bedroom=600)
    assert await home.say("what's playing in the bedroom") == "In the bedroom, it's Hello by Adele."
    await home.say("stop", "living room")
    assert "the kitchen or the bedroom?" in await home.say("pause", "living room")
    assert await home.say("the bedroom", "living room") == "Paused in the bedroom."
    await home.hears(kitchen=300)


async def test_a_request_that_fails_leaves_the_music_as_it_was(home):
    await home.say("play so what")
    for text, reply in {
        "play some polka": "I couldn't find polka.",
        "play hello by miles davis": "I couldn't find hello by miles davis.",
        "play the radio": "No radio stations are set up.",
        "play my liked songs": "I have no liked songs to play.",
        "play adele on spotify": Trouble("spotify_not_connected").said(load_language()),
        "play adele in the hall": "The satellite in the hall can only speak, not play music.",
        "move it to the office": "There's no speaker connected in the office.",
    }.items():
        answer = await home.reply(text)
        assert (answer.text, answer.failed) == (reply, True)
    await home.hears(kitchen=300)


async def test_an_unknown_room_is_asked_about(home):
    assert (
        await home.say("play adele in the shed") == "I don't know a room called shed. Which room?"
    )
    assert await home.say("the bedroom") == "Playing Adele in the bedroom."
    assert "called garage" in await home.say("move it to the garage")
    await home.hears(bedroom=600)


async def test_a_chat_is_asked_for_a_room(home):
    chat = Asker(channel="chat", session="main")
    assert await home.say("play adele", chat) == "In which room?"
    assert await home.say("kitchen", chat) == "Playing Adele in the kitchen."
    assert await home.say("pause", chat) == "Paused in the kitchen."


async def test_a_sleep_timer_follows_the_music(home):
    assert await home.say("stop the music in 10 seconds") == "I'm not playing any music."
    await home.say("play kind of blue")
    assert await home.say("stop the music in 10 seconds") == "The music will stop in 10 seconds."
    await home.say("play adele")
    await home.say("move it to the bedroom")
    await home.hears(bedroom=600)
    await asyncio.sleep(10)
    assert (home.in_the_air(), home.announced) == ({}, [])
    assert await home.say("play so what for 5 seconds") == (
        "Playing So What by Miles Davis for 5 seconds."
    )
    assert await home.say("cancel the sleep timer") == "Sleep timer cancelled."
    await asyncio.sleep(8)
    await home.hears(kitchen=300)


async def test_a_sleep_timer_can_be_extended(home):
    await home.say("play so what")
    more = "add ten minutes to the sleep timer"
    assert await home.say(more) == "There's no sleep timer."
    await home.say("set a sleep timer for 20 minutes")
    await asyncio.sleep(5)
    assert await home.say(more) == "The music will stop in 30 minutes."
    assert (await home.reply("extend the sleep timer by 24 hours")).failed
    assert home.music.playing()[0].sleep_in_s == pytest.approx(1795, abs=2)


async def test_with_nothing_set_up_it_says_so(tmp_path):
    async with Home(tmp_path).running() as home:
        assert await home.say("play jazz") == (
            "Sorry, nothing is set up to play music. Add some under Settings on the dashboard."
        )
        assert await home.say("pause") == "I'm not playing any music."
        assert not home.health


@pytest.mark.parametrize(
    "title", ["a game", "a word game with me", "I spy", "the messages", "anything but jazz"]
)
def test_not_all_that_is_played_is_music(title):
    assert not responder.plan(f"let's play {title}", "kitchen").steps
    assert responder.plan("let's play Wicked Game", "kitchen").steps


async def test_a_request_for_later_or_for_a_screen_leaves_the_music_playing(home):
    await home.say("play so what")
    assert "is next" in await home.say("play toys in the attic next")
    assert "only play on the speakers" in await home.say("play Adele on the telly")
    await home.hears(kitchen=300)
