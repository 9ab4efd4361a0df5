import asyncio
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.music_search import measure
from roomtone_hub.config.music import Station
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.music import playlists, tags
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.decoding import BYTES_A_SECOND, Undecodable, file_pieces
from roomtone_hub.music.names import music_words
from roomtone_hub.music.playlist_paths import TrackPaths
from roomtone_hub.music.terms import Track
from roomtone_hub.skills.music.skill import Music
from tests.kit.music_home import Home, write_tone

wishes = Music(load_language(), House()).wishes
WORDS = music_words(load_language())
CATALOGUE = Catalogue(
    WORDS,
    [
        Track("/1", "Stand by Me", "Ben E. King"),
        Track("/2", "Symphony No. 5", "Ludwig van Beethoven"),
        Track("/3", "Halo (2011 Remaster)", "Beyoncé"),
        Track("/4", "Some Nights", "fun."),
        Track("/5", "Nights", "Frank Ocean"),
        Track("/6", "The Boxer", "Simon & Garfunkel"),
        Track("/7", "Get Lucky", "Daft Punk feat. Pharrell Williams"),
        Track("/8", "Thunderstruck", "AC/DC"),
        Track("/9", "Photograph", "Def Leppard"),
        Track("/Gym/1", "Aria", "MØ", composer="J. S. Bach", year=1985),
        Track("/10", "Still", "Dr. Dre", "Volume II"),
        Track("/a/1", "One", "Queen", "Greatest Hits", number=1),
        Track("/b/1", "Waterloo", "ABBA", "Greatest Hits", number=1),
    ],
    stations=[Station(name="Radio 1", url="http://127.0.0.1/1")],
)


@pytest.mark.parametrize(
    ("words", "found"),
    {
        "stand by me": "/1",
        "stand by me by ben king": "/1",
        "beethoven": "/2",
        "symphony number five": "/2",
        "halo by beyonce": "/3",
        "some nights": "/4",
        "simon and garfunkle": "/6",
        "songs by pharrell": "/7",
        "a c d c": "/8",
        "deaf leopard": "/9",
        "greatest hits by abba": "/b/1",
        "ABBA's greatest hits": "/b/1",
        "queen one": "/a/1",
        "my gym playlist": "/Gym/1",
        "mo": "/Gym/1",
        "bach": "/Gym/1",
        "some eighties music": "/Gym/1",
        "songs from the 1980s": "/Gym/1",
        "the nineties": None,
        "doctor dre": "/10",
        "vol 2": "/10",
        "radio one": "http://127.0.0.1/1",
        "radio two": None,
        "symphony number nine": None,
        "taylor swift": None,
        "me": None,
    }.items(),
)
def test_names_are_found_as_people_say_them(words, found):
    match = CATALOGUE.find(wishes.request(words))
    paths = match and " ".join(track.path for track in match.listing.tracks)
    assert (match and (paths or match.listing.choice.name)) == found


@given(st.text(min_size=1))
def test_any_name_finds_itself_or_nothing(name):
    match = Catalogue(WORDS, [Track("/1", name)]).find(wishes.request(name))
    assert match is None or match.listing.tracks[0].title == name


def test_the_benchmark_finds_its_own_tracks():
    assert measure(tracks=400, searches=40)["search_right"] > 0.8  # half are misheard


@pytest.mark.parametrize(
    ("path", "title", "artist", "album", "disc", "number"),
    [
        ("Nena/Nena/03 Kino.wav", "Kino", "Nena", "Nena", 0, 3),
        ("Pop/Nena/1983 - Nena/CD 2/3. Kino.wav", "Kino", "Nena", "Nena", 2, 3),
        ("Nena - Best Of/1-03_Kino.wav", "Kino", "Nena", "Best Of", 1, 3),
        ("Nena/99 Luftballons.wav", "99 Luftballons", "Nena", "", 0, 0),
        ("Nena - Kino.wav", "Kino", "Nena", "", 0, 0),
    ],
)
def test_an_untagged_file_goes_by_its_path(tmp_path, path, title, artist, album, disc, number):
    write_tone(tmp_path / path, 300, 0.1)
    track = tags.read_track(tmp_path / path, tmp_path, WORDS)
    assert track[1:8] == (title, artist, album, "", "", disc, number)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "m4a", "opus", "wav"])
def test_the_usual_formats_give_their_tags_and_their_audio(tmp_path, suffix):
    write_tone(file := tmp_path / f"x.{suffix}", 300, 1, 48_000, title="Déjà Vu", artist="Beyoncé")
    assert tags.read_track(file, tmp_path, WORDS)[1:3] == (
        "Déjà Vu",
        "Beyoncé",
    )
    assert sum(map(len, file_pieces(str(file)))) == pytest.approx(BYTES_A_SECOND, rel=0.05)


async def test_the_discs_of_an_album_play_as_one(tmp_path):
    for hertz, album in {400: "The Wall [CD 2]", 300: "The Wall (Disc 1)"}.items():
        tags = {"title": "Hey", "artist": "Band, The", "album": album, "track": "1"}
        write_tone(tmp_path / f"music/{-hertz}/1.flac", hertz, 1, **tags)
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        assert await home.say("play the wall") == "Playing the album The Wall by The Band."
        await asyncio.sleep(4)
        assert home.speakers["kitchen"].pitches == [300, 400]


async def test_a_file_that_was_out_of_reach_gets_its_tags_later(tmp_path, monkeypatch):
    write_tone(tmp_path / "music/x.flac", 300, 1, title="Kino (2003 Remaster)")

    def share_is_down(path, folder, words):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(tags, "read_track", share_is_down)
        async with Home(tmp_path, folder=tmp_path / "music").running():
            pass
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        assert await home.say("play kino") == "Playing Kino."


def test_a_file_cannot_make_ffmpeg_open_another(tmp_path):
    write_tone(tmp_path / "private.wav", 300, 1)
    (tmp_path / "song.mp3").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(Undecodable):
        next(file_pieces(str(tmp_path / "song.mp3")))


async def test_playlists_as_people_save_them_stay_within_the_folder(tmp_path, caplog):
    folder = tmp_path / "music"
    write_tone(folder / "Björk/Post/01 Army of Me.wav", 300, 1)
    write_tone(folder / "Björk/Post/02 Hyperballad.wav", 400, 1)
    write_tone(tmp_path / "private.wav", 500, 1)
    windows = (
        "\ufeff#EXTM3U\r\n\r\nC:\\Music\\BJÖRK\\Post\\02 Hyperballad.wav\r\n../private.wav\r\n"
    )
    linked = "file:///Users/jo/Bjo%CC%88rk/Post/01%20Army%20of%20Me.wav\nBj%C3%B6rk/Post/02%20Hyperballad.wav"
    (folder / "Favourites.m3u8").write_bytes((windows + linked).encode())
    (folder / "loop").symlink_to(folder)
    async with Home(tmp_path, folder=folder).running() as home:
        assert await home.say("play my liked songs") == "Playing the playlist Favourites."
        await asyncio.sleep(5)
        assert home.speakers["kitchen"].pitches == [400, 300, 400]
    assert "'Favourites.m3u8' has entries that the music folder lacks: 1," in caplog.text


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("../Eagles/Greatest Hits/01 Track 1.mp3", None),
        ("D:\\Music\\Eagles\\Greatest Hits\\01 Track 1.mp3", None),
        ("D:\\Music\\Wings\\Live\\CD1\\01.mp3", None),
        ("../Wings/Demos/01.mp3", None),
        ("Greatest Hits/01 Track 1.mp3", None),
        ("../Queen/Greatest Hits/01 Track 1.mp3", "Queen"),
        ("Queen/Greatest Hits/01 Track 1.mp3", "Queen"),
        ("/Users/jo/iTunes/ABBA/Greatest Hits/01 Track 1.mp3", "ABBA"),
        ("D:\\Music\\Blur\\Live\\CD1\\01.mp3", "Blur"),
        ("D:\\Music\\Demos\\01.mp3", "Nena"),
        ("Demos/01.mp3", "Nena"),
    ],
)
def test_a_playlists_entry_is_never_another_artists_track(entry, meant):
    tracks = [
        Track("/music/Queen/Greatest Hits/01 Track 1.mp3", "One", "Queen"),
        Track("/music/Pop/ABBA/Greatest Hits/01 Track 1.mp3", "One", "ABBA"),
        Track("/music/Blur/Live/CD1/01.mp3", "One", "Blur"),
        Track("/music/Demos/01.mp3", "One", "Nena"),
    ]
    track = TrackPaths(Path("/music"), tracks, WORDS).track_at(entry, Path("/music/Lists/Mix.m3u"))
    assert (track and track.artist) == meant


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["#EXTM3U\r\n{}\r\n", "[playlist]\r\nFile1={}\r\n"])
def test_a_playlist_may_be_in_any_unicode(encoding, text):
    content = text.format("Björk/Jóga.mp3").encode(encoding)
    assert playlists.entries(content) == [playlists.PlaylistEntry("Björk/Jóga.mp3")]


async def test_only_changed_files_are_read_again(tmp_path, music_folder, monkeypatch):
    folder = shutil.copytree(music_folder, tmp_path / "music")
    async with Home(tmp_path, folder=folder).running():
        pass
    read, read_track = [], tags.read_track
    monkeypatch.setattr(tags, "read_track", lambda *at: read.append(at[0].name) or read_track(*at))
    (folder / "Aerosmith/800.flac").unlink()
    async with Home(tmp_path, folder=folder).running() as home:
        assert await home.say("play adele") == "Playing Adele."
        assert await home.say("play aerosmith") == "I couldn't find aerosmith."
        await home.say("pause")
        write_tone(folder / "Nena/Kino.wav", 900)
        await asyncio.sleep(70)
        assert await home.say("play nena") == "Playing Nena."
        assert read == ["Kino.wav"]


async def test_a_disk_that_is_away_keeps_its_index(tmp_path, music_folder):
    folder = shutil.copytree(music_folder, tmp_path / "music")
    async with Home(tmp_path, folder=folder).running():
        shutil.rmtree(folder)
    async with Home(tmp_path, folder=folder).running() as home:
        assert not home.status("Music folder").ok
        assert "couldn't play any of those tracks" in await home.say("play miles davis")
        shutil.copytree(music_folder, folder)
        assert await home.say("play adele") == "Playing Adele."


async def test_corrupt_files_are_skipped_with_one_reason(tmp_path):
    album = tmp_path / "music/Nena/Live"
    for number, title in enumerate(["One", "Bad", "Two", "Empty", "Three", "Last"], start=1):
        write_tone(album / f"0{number} {title}.flac", 200 + 100 * number, 2)
    (album / "02 Bad.flac").write_bytes(bytes(range(256)) * 50)
    (album / "04 Empty.flac").write_bytes(b"")
    (album / "06 Last.flac").write_text("<html>")
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        await home.say("play the album live")
        await asyncio.sleep(10)
        assert home.speakers["kitchen"].pitches == [300, 500, 700]
        assert home.said() == ["I couldn't play Bad, so I skipped it."]
        assert await home.say("play bad") == "I couldn't play Bad. The file is damaged or missing."
