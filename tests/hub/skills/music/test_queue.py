import asyncio

import pytest

from tests.kit.text_home import dry

responder = dry()

# By intent and `about`.
MEANINGS = {
    "music.play next": """play Hello next; after this play Hello; after this song, play Hello
        when this one ends play Hello; play Hello after this one; put Hello on next; next play Hello
        add Hello to the front of the queue; stick Hello on after this""",
    "music.play last": """add Hello to the queue; queue up Hello; put Hello in the queue
        after this album play Hello; Could you add Twist and Shout to my queue, please?""",
    "music.next several": """skip two; skip 3 songs; skip the next two tracks
        go forward two chapters""",
    "music.previous several": "go back three; go back 2 songs; skip back two tracks",
    "music.next": "next chapter; skip this episode; I don't like this song, next",
    "music.shuffle": "mix up the order; shuffle the queue",
    "music.sleep": "play for another fifteen minutes and then stop",
    "music.previous restart": """start over; from the top; go back to the beginning; play it again
        play that one again; start this from the beginning; start the song from the top""",
    "music.query": "what chapter are we on",
    "music.sleep.query": "how long's left on the sleep timer",
    "music.seek ahead": "skip ahead 30 seconds; fast forward two minutes; skip 10 seconds",
    "music.seek back": """go back a minute; rewind 15 seconds; back up half a minute; rewind
        wind it back ten seconds""",
    "music.seek to": "jump to 10 minutes; go to minute five; skip to 1 hour 5 minutes",
    "music.jump": "go to chapter five; play track 3",
    "music.jump first": "start the book over; play this album from the beginning",
    "music.remove": "remove Hello from the queue; take the next song off the queue",
    "music.clear": "clear the queue; empty my queue",
    "music.queue.query": """what's the next song; what's playing next; what comes after this
        what's coming up next""",
    "music.queue.query list": "what's in the queue; read me the queue",
    "music.time.query": "how long is left in this chapter; how far am I into this episode",
    "music.sleep end": """stop at the end of this chapter; stop the music after this song
        set a sleep timer for the end of the episode; when this track ends, stop the music""",
    "music.resume": "continue my audiobook; resume the podcast; pick up where I left off",
    "music.play": """play the latest episode of Night Shift; play my audiobook
        can we have the Long Walk audiobook; play Adele for 20 minutes and then stop
        pick up Long Walk where we left off""",
    "alarm.move sound": "change my alarm to play Jazz FM; switch my alarm back to the bell",
    "list.add": "add Hello to the shopping list; add pool cue to my list",
    "alarm.set": """wake me at 7 with Jazz FM
        wake me up with my morning playlist at 6:30 on weekdays
        set an alarm for 7 that plays Adele; set a radio alarm for 8
        set a music alarm for 8 that plays Adele""",
}


@pytest.mark.parametrize(("meaning", "texts"), MEANINGS.items())
def test_a_sentence_means_one_thing(meaning, texts):
    texts = texts.replace("\n        ", "; ").split("; ")
    meant = {
        text: [
            f"{one.intent} {one.about or ''}".strip()
            for one in responder.plan(text, "kitchen").steps
        ]
        for text in texts
    }
    assert meant == {text: [meaning] for text in texts}


@pytest.mark.parametrize(
    ("text", "name", "percent"),
    [
        ("play Hello at volume 3", "Hello", 30),
        ("Play some jazz at 10% in the bedroom.", "some jazz", 10),
        ("play Adele at volume twenty five", "Adele", 25),
        ("play Adele on half volume", "Adele", 50),
        ("play Adele in ten minutes at volume two", "Adele", 20),
    ],
)
def test_a_volume_is_a_step_of_its_own_for_the_same_rooms_and_time(text, name, percent):
    play, volume = responder.plan(text, "kitchen").steps
    assert (play.name, volume.intent, volume.percent) == (name, "volume.set", percent)
    assert (volume.at, dict(volume.slots).get("room")) == (play.at, dict(play.slots).get("room"))


def test_an_alarm_keeps_a_name_that_is_no_request_for_music():
    for text in ("set a gym alarm for 6", "set an alarm for 6 with the name gym"):
        assert [step.name for step in responder.plan(text, "kitchen").steps] == ["gym"]


async def converse(home, *exchanges):
    for text, reply, pitch in exchanges:
        assert await home.say(text) == reply, text
        await asyncio.sleep(0.6)
        await home.hears(kitchen=pitch)


async def test_the_queue_is_added_to_read_out_and_skipped_through(home):
    await converse(
        home,
        ("play kind of blue next", "Playing the album Kind of Blue by Miles Davis.", 300),
        (
            "add toys in the attic to the queue",
            "Added Toys in the Attic by Aerosmith to the queue.",
            300,
        ),
        ("after this play hello by adele", "Hello by Adele is next.", 300),
        ("what's next", "Next is Hello by Adele.", 300),
        (
            "what's in the queue",
            "Next are Hello by Adele, Freddie Freeloader by Miles Davis,"
            " Blue in Green by Miles Davis and 1 more.",
            300,
        ),
        ("play polka next", "I couldn't find polka.", 300),
        ("skip two", "Skipped 2.", 400),
        ("skip three songs", "There are only 2 more tracks.", 400),
        (
            "remove blue in green from the queue",
            "Removed Blue in Green by Miles Davis from the queue.",
            400,
        ),
        ("next", "Skipped.", 800),
        ("go back three", "Going back.", 300),
        ("skip to freddie freeloader", "Playing Freddie Freeloader by Miles Davis.", 400),
        ("play track 2", "Track 2.", 600),
        ("clear the queue", "The queue is cleared.", 600),
        ("next", "That's the last track.", 600),
    )


async def test_each_change_can_be_taken_back(home):
    await home.say("play kind of blue")
    for text in (
        "play hello by adele next",
        "clear the queue",
        "skip two",
        "skip ahead 10 seconds",
    ):
        await home.say(text)
        assert not (await home.reply("cancel that")).failed
        assert await home.say("what's next") == "Next is Freddie Freeloader by Miles Davis.", text
        assert home.position_s() < 5
    await home.say("stop the music in 20 minutes")
    assert await home.say("cancel that") == "Sleep timer cancelled."
    assert await home.say("is the sleep timer on") == "There's no sleep timer."
    await home.say("sleep timer 10 minutes")
    assert await home.say("how long is left?") == "The music will stop in 10 minutes."


async def test_follow_ups_correct_and_add(home):
    await home.say("play so what and then play toys in the attic")
    await home.say("add hello by adele to the queue")
    await home.say("no, blue in green")
    await home.say("and freddie freeloader")
    entries, _ = home.music.session_in("kitchen").upcoming(0, 9)
    assert [one.title for one in entries] == [
        "Toys in the Attic",
        "Blue in Green",
        "Freddie Freeloader",
    ]


@pytest.mark.parametrize("title", ["so what", "kind of blue"])
async def test_a_track_added_in_the_last_second_still_comes_next(home, title):
    await home.say(f"play {title}")
    await home.say("jump to 17 seconds")
    await asyncio.sleep(2.8)
    await home.say("play hello by adele next")
    await asyncio.sleep(3)
    assert home.speakers["kitchen"].pitches == [300, 600]


async def test_a_seek_counts_from_what_is_heard_and_stays_in_the_track(home):
    await home.say("play kind of blue")
    for text, reply, position_s in [
        ("jump to 10 seconds", "Jumping to 10 seconds.", 10),
        ("skip ahead 3 seconds", "Forward 3 seconds.", 13),
        ("again", "Forward 3 seconds.", 16),
        ("skip ahead a minute", "That's past the end. This one is 20 seconds long.", 16),
        ("how long is left in this song", "It's 16 seconds in, with 4 seconds left.", 16),
        ("pause", "Paused.", 16),
        ("go back a minute", "Back 1 minute.", 0),
    ]:
        assert await home.say(text) == reply
        assert home.position_s() == pytest.approx(position_s, abs=0.1)
    assert home.music.playing()[0].paused
    await home.say("jump to 5 seconds")
    await asyncio.sleep(600)
    assert await home.say("again") == "From the start."
    await home.hears(kitchen=300)


async def test_what_has_ended_can_be_played_again(home):
    await home.say("play so what")
    await home.say("jump to 19 seconds")
    await asyncio.sleep(3)
    assert await home.say("play that again") == "Playing So What by Miles Davis."


async def test_the_sleep_timer_waits_for_the_end_of_whatever_is_heard(home):
    await home.say("play kind of blue")
    assert await home.say("set a sleep timer") == "For how long?"
    assert await home.say("until the end of this song") == "I'll stop at the end of this track."
    await home.say("next")
    await home.say("jump to 15 seconds")
    assert (
        await home.say("when will the music stop")
        == "I'll stop at the end of this track, in 5 seconds."
    )
    await asyncio.sleep(10)
    assert (home.in_the_air(), home.speakers["kitchen"].pitches[-1]) == ({}, 400)
    await home.say("resume")
    await home.hears(kitchen=500)


async def test_a_request_in_a_shuffle_is_not_left_to_its_end(home):
    await home.say("shuffle kind of blue")
    await home.say("queue hello by adele")
    await home.say("queue toys in the attic")
    await converse(home, ("next", "Skipped.", 600), ("next", "Skipped.", 800))


async def test_this_is_the_music_only_where_it_is_heard(home):
    await home.say("play the album kind of blue")
    assert "didn't understand" in await home.say("turn this off", "bedroom")
    assert "Kind of Blue" in await home.say("start kind of blue from the beginning")
    assert "left" in await home.say("how long is left of this")
    assert await home.say("turn this off in an hour") == "The music will stop in 1 hour."
    assert await home.say("turn this off") == "Paused."
