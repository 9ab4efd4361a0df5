import asyncio

import numpy as np
import pytest

from roomtone_hub.music.cue_sheets import divided
from roomtone_hub.music.decoding import file_pieces
from roomtone_hub.music.terms import Track
from roomtone_sim.tunes import write_track
from tests.kit.music_home import Home, tone

SHEET = """REM GENRE "Chanson"
REM DATE 1962
PERFORMER "Zoé Noël"
TITLE "Côte à côte"
FILE "Side A.wav" WAVE
  TRACK 01 AUDIO
    TITLE "L\u2019été"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    TITLE "Café"
    PERFORMER "Léo"
    INDEX 00 00:03:00
    INDEX 01 00:04:15
  TRACK 03 AUDIO
    TITLE "Fin"
    INDEX 00 00:07:00
FILE "Side B.wav" WAVE
    INDEX 01 00:00:00
"""
FILES = [Track(f"/m/Side {side}.flac", f"Side {side}", length_s=8) for side in "AB"]


@pytest.mark.parametrize(
    "content",
    [
        *(
            SHEET.replace("\n", "\r\n").encode(one)
            for one in ("utf-8", "utf-8-sig", "utf-16", "cp1252")
        ),
        SHEET.replace("  ", "\t").replace("\n", " \r").encode(),
        SHEET.replace('"Side A.wav"', "side a.WAV").replace("TRACK", "Track").encode(),
        SHEET.replace('"Side', '"C:\\Rips\\Side').encode(),
        f"{SHEET}  TRACK 04 MODE1/2352\n    INDEX 01 00:05:00\n".encode(),
    ],
)
def test_a_sheet_is_read_as_people_save_it(content):
    tracks = divided(FILES, {"/m/disc.cue": content})
    assert [(one.path[-6], one.start_s, one.end_s, one.title, one.artist) for one in tracks] == [
        ("A", 0, 4.2, "L\u2019été", "Zoé Noël"),
        ("A", 4.2, 0, "Café", "Léo"),
        ("B", 0, 0, "Fin", "Zoé Noël"),
    ]
    assert {(one.album, one.genre, one.year) for one in tracks} == {
        ("Côte à côte", "Chanson", 1962)
    }


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("00:04:15", "4 minutes", "line 13 should be like"),
        ("INDEX 01 00:04:15", "", "track 2 needs an INDEX 01"),
        ("00:04:15", "00:00:00", "must start later"),
        ("00:04:15", "09:00:00", "after the end"),
        ("Side B", "Side C", "put 'Side C.wav' beside it"),
    ],
)
def test_a_bad_sheet_is_named_and_its_files_stay_whole(old, new, why, caplog):
    assert divided(FILES, {"/m/disc.cue": SHEET.replace(old, new).encode()}) == FILES
    assert why in caplog.text


def test_two_parts_of_a_file_join_without_a_gap(tmp_path):
    write_track(path := tmp_path / "1.flac", tone(333, 3), {})
    parts = [b"".join(file_pieces(str(path), *span)) for span in [(0, 1.32), (1.32, 0), ()]]
    assert parts[0] + parts[1] == parts[2]


async def test_a_rip_is_an_album_of_tracks(tmp_path):
    sides = {"A": [tone(300, 4.2, 8000), tone(400, 3.8, 8000)], "B": [tone(500, 2, 8000)]}
    for side, tones in sides.items():
        write_track(tmp_path / f"music/Side {side}.flac", np.concatenate(tones), {}, 8000)
    (tmp_path / "music/disc.cue").write_text(SHEET, "cp1252")
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        assert await home.say("play cafe by leo") == "Playing Café by Léo."
        await asyncio.sleep(5)
        assert await home.say("play cote a cote") == "Playing the album Côte à côte by Zoé Noël."
        await asyncio.sleep(11)
        assert home.speakers["kitchen"].pitches == [400, 300, 400, 500]
