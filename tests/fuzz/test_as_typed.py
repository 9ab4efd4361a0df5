"""Files as people type and keep them give the same result, and lose nothing."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from roomtone.upkeep.backup import write_backup
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.music.playlists import PlaylistEntry, entries
from roomtone_hub.research import page_text
from roomtone_hub.support.toml_file import ConfigError, read_toml
from roomtone_satellite.linux.settings import SettingsFile
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config


def test_an_accent_in_two_parts_names_the_same_room():
    lights = [{"name": "A", "room": "caf\u00e9"}, {"name": "B", "room": "Cafe\u0301"}]
    config = Config(timezone="UTC", virtual_light=lights, data_dir="/no/such/folder")
    assert House.from_config(config).rooms == ("caf\u00e9",)


@pytest.mark.parametrize("key", ["key", "api_key", "password", "token"])
def test_a_syntax_error_shows_no_secret(tmp_path, key):
    (tmp_path / "a.toml").write_text(f"{key} = hunter2")
    with pytest.raises(ConfigError, match=rf"{key} = \.\.\.\n"):
        read_toml(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ('[playlist]\nFile1="http://a/b"\nTitle1="One, Two"', "One, Two"),
        ('#EXTINF:-1 group="a,b",The "One", Two\nhttp://a/b', 'The "One", Two'),
    ],
)
def test_quotes_in_a_playlist(text, title):
    assert entries(text.encode()) == [PlaylistEntry("http://a/b", title)]


@pytest.mark.parametrize("old", ['"a # \\" b"', "'a # b'", '"""a\nb"""', "5"])
def test_saving_an_option_keeps_the_owners_comments(tmp_path, old):
    text = "# speaker = 'spare'\nspeaker = {}  # by the sink\ngain_db = 6\n"
    (path := tmp_path / "satellite.toml").write_text(text.format(old))
    SettingsFile(path, {"speaker": "USB", "discovery": False}).save()
    assert path.read_text() == text.format('"USB"') + "discovery = false\n"


def test_a_backup_names_the_owners_files_that_it_leaves_out(tmp_path):
    data = tmp_path / "data"
    for folder in (data / "models", data / "plugins", tmp_path / "mine"):
        folder.mkdir(parents=True)
    (voice := data / "models/gran.onnx").touch()
    (link := data / "plugins/mine").symlink_to(tmp_path / "mine")
    with closing(sqlite3.connect(data / "roomtone.db")) as database:
        database.execute("CREATE TABLE a (b)")
    config = Config(timezone="UTC", data_dir=data, speech={"voice": str(voice)})
    written = write_backup(tmp_path / "b.zip", config, tmp_path / "etc/house.toml")
    assert written.left_out == [link, voice]


def test_sentences_with_any_line_ending_are_answered_in_any_locale(tmp_path):
    config = write_config(tmp_path, EMPTY_HOUSE)
    command = [sys.executable, "-m", "roomtone", "ask", "--dry-run", "--room", "den"]
    typed = "{}caf\u00e9\r{}tea\r\n\n{}jam".replace("{}", "add to the shopping list ").encode()
    in_ascii = os.environ | {"PYTHONIOENCODING": "ascii"}
    replies = subprocess.check_output([*command, "--config", config], input=typed, env=in_ascii)
    items = [reply.split()[1:2] for reply in replies.splitlines()]
    assert items == [[rb"caf\xe9"], [b"tea"], [], [b"jam"]]


def test_a_page_with_a_marked_section_of_no_known_kind():
    command = [sys.executable, page_text.__file__, "html", "utf-8"]
    assert subprocess.check_output(command, input=b"<![x]><p>Tea<![ ]>").strip() == b'["", "Tea"]'
