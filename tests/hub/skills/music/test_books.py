import asyncio
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.kit.music_home import Home, tone, write_tone

RATE = 8000


def write_book(path, chapters, **tags):
    """Each chapter is 20 s of a tone of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", "ipod") as file:
        file.metadata.update(tags)
        stream = file.add_stream("aac", RATE, layout="mono")
        file.set_chapters(
            [
                {
                    "id": n,
                    "start": 20 * n,
                    "end": 20 * n + 20,
                    "time_base": Fraction(1),
                    "metadata": {"title": title},
                }
                for n, title in enumerate(chapters.values())
            ]
        )
        wave = np.concatenate([tone(hertz, 20, RATE) for hertz in chapters]).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(wave[None], "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    top = tmp_path_factory.mktemp("books")
    chapters = {300: "The Door", 400: "The Road", 500: "003"}
    write_book(top / "music/x.m4b", chapters, title="The Long Walk", artist="Ann Ward")
    write_tone(top / "music/Song.flac", 900)
    for hertz, name in {600: "CD1/2", 700: "CD1/10", 800: "CD2/1"}.items():
        write_tone(top / f"books/Tom Reed/Night Trains/{name}.flac", hertz)
    return {"folder": top / "music", "audiobooks": top / "books"}


@pytest.fixture
def home(tmp_path, folders):
    return Home(tmp_path, **folders).running()


async def test_they_are_listed(home):
    assert await home.say("what audiobooks do we have") == (
        "There are 2 audiobooks: Night Trains and The Long Walk."
    )
    assert await home.say("list my podcasts") == "There are no podcasts in the settings."


async def test_chapters_are_tracks_and_a_seek_crosses_them(home):
    assert (
        await home.say("play my audiobook")
        == "Ask for one by name, such as Night Trains or The Long Walk."
    )
    for text, reply, pitch in [
        ("read me the long walk", "Playing The Long Walk by Ann Ward.", 300),
        ("next chapter", "Skipped.", 400),
        ("what's playing", "This is The Road, from The Long Walk.", 400),
        ("go back 10 seconds", "Back 10 seconds.", 300),
        ("skip ahead 35 seconds", "Forward 35 seconds.", 500),
        ("shuffle", "That's a book, so I'm keeping it in order.", 500),
        ("go to chapter two", "Chapter 2.", 400),
        ("go to chapter nine", "There's no number 9.", 400),
        ("play chapter 3 of night trains", "Playing Chapter 3, from Night Trains.", 800),
        ("previous chapter", "Going back.", 700),
        (
            "play the audiobook the long walk by ann ward",
            "Resuming The Road, from The Long Walk.",
            400,
        ),
        ("play the long walk from the beginning", "Playing The Long Walk by Ann Ward.", 300),
        ("play some music", "Playing some music.", 900),
        ("next", "That's the last track.", 900),  # no book is shuffled in
        ("continue my audiobook", "Resuming The Door, from The Long Walk.", 300),
    ]:
        assert await home.say(text) == reply
        await asyncio.sleep(0.6)
        await home.hears(kitchen=pitch)


async def test_a_book_goes_on_after_a_restart_and_starts_anew_once_finished(tmp_path, folders):
    async with Home(tmp_path, **folders).running() as home:
        await home.say("play night trains")
        await home.say("skip ahead 30 seconds")
        await asyncio.sleep(4.35)
    async with Home(tmp_path, **folders).running() as home:
        assert await home.say("resume") == "Resuming Chapter 2, from Night Trains."
        assert home.position_s() == pytest.approx(14 - 3, abs=0.2)
        await home.say("stop at the end of this chapter")
        await asyncio.sleep(11)
        ((seconds,),) = await home.database.execute("SELECT seconds FROM bookmarks")
        assert min(seconds, 20 - seconds) < 0.2  # on the disk, with the hub still running
    async with Home(tmp_path, **folders).running() as home:
        assert await home.say("continue night trains") == "Resuming Chapter 3, from Night Trains."
        await home.say("jump to 18 seconds")
        await asyncio.sleep(4)
        assert await home.say("resume") == "Playing some music."
        assert await home.say("play night trains") == "Playing Night Trains by Tom Reed."
