"""An edit changes its own lines of the config file, and no other."""

import random
import tomllib

import pytest

from roomtone_hub.settings.change import Edit
from roomtone_hub.settings.edits import check_allowed, edited, shown
from roomtone_hub.settings.refusals import Outdated, Refused

BY_HAND = '''\
# Our house.

timezone   = 'Europe/London'   # not Dublin

# Downstairs first.
[[room]]
name = "kitchen"
aliases = [
  "galley",  # Gran's word
]

# What plays.
[music]
folder = "~/Music"

[[routine]]
say = "story"
do = "turn off the lights"
reply = """
[[room]]
# Once upon a time
"""

# The top of the house.
[[room]]
name = "attic"  # cold

# Keep this last.
[speech]
voice = "en_US-john-medium"
'''
INLINE = """\
room = [{ name = "kitchen" }, { name = "attic" }]  # both
music = { folder = "~/Music" }
speech.voice = "en_US-john-medium"
"""
OTHER_TABLES = (
    '[speech.voices]\nde = "de_DE-kerstin-low"\n[music.spotify]\n[[room]]\nname = "attic"'
)
ATTIC, STATION = {"name": "attic"}, {"name": "Jazz", "url": "http://127.0.0.1:9/live?key=s3cret"}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (Edit("timezone", "Asia/Tokyo"), "Europe/London", "Asia/Tokyo"),
        (Edit("units", "imperial"), "Dublin\n", 'Dublin\nunits = "imperial"\n'),
        (Edit("room", {"floor": "top"}, ATTIC), "cold\n", 'cold\nfloor = "top"\n'),
        (Edit("room", None, ATTIC), '[[room]]\nname = "attic"  # cold\n', ""),
        (Edit("room", {"name": "den"}), "cold\n", 'cold\n\n[[room]]\nname = "den"\n'),
        (Edit("music.folder", "/srv"), '"~/Music"', '"/srv"'),
        (Edit("https", {}), 'medium"\n', 'medium"\n\n[https]\n'),
        (Edit("weather.place", "Köln"), 'medium"\n', 'medium"\n\n[weather]\nplace = "Köln"\n'),
        (Edit("speech.voices.en", "x"), 'medium"\n', 'medium"\nvoices = {en = "x"}\n'),
    ],
)
def test_only_its_own_lines_change(edit, old, new, newline):
    text, _ = edited(BY_HAND.replace("\n", newline), edit)
    assert text == BY_HAND.replace(old, new).replace("\n", newline)


@pytest.mark.parametrize("start", [BY_HAND, INLINE, OTHER_TABLES, "", "# Only a remark"])
def test_any_run_of_edits_keeps_the_comments_and_can_be_taken_back(start):
    chance = random.Random(start)
    words = ['say "hi"', "a\\b", "[[room]]", "# no", "größer", "x\ny", "'''", "\x1b\x7f", "🙂"]
    for _ in range(6):
        text, undoing = start, []
        for _ in range(6):
            word, rooms = chance.choice(words), shown(text)["room"]
            edits = [
                Edit(key, chance.choice([word, None]))
                for key in ("units", "music.folder", "weather.place", "speech.voices.pt-BR")
            ]
            edits += [Edit("https", chance.choice([{}, None])), Edit("music.station", STATION)]
            edits += [Edit("room", {"name": word, "aliases": words, "drop_in": True})]
            for room in chance.sample(rooms, min(1, len(rooms))):
                edits += [Edit("room", None, room), Edit("room", {"floor": word}, room)]
            text, back = edited(text, chance.choice(edits))
            undoing.append(back)
            assert all(line in text for line in start.splitlines() if line.startswith("#"))
            assert "s3cret" not in str(shown(text))
        for back in reversed(undoing):
            text, _ = edited(text, back)
        now, then = shown(text), shown(start)
        assert sorted(now.pop("room"), key=str) == sorted(then.pop("room"), key=str)
        assert now == then
        assert tomllib.loads(text).get("routine") == tomllib.loads(start).get("routine")


@pytest.mark.parametrize(
    "edit",
    [
        Edit("room", None, {"name": "cellar"}),
        Edit("timezone", "UTC", None),
        Edit("units", "x", "y"),
    ],
)
def test_what_has_changed_since_it_was_shown_is_left_alone(edit):
    with pytest.raises(Outdated):
        edited(BY_HAND, edit)


@pytest.mark.parametrize(
    "edit",
    [
        Edit("plugins.folder", "/tmp"),
        Edit("music.spotify.program", "sh"),
        Edit("music", {"spotify": {"program": "sh"}}),
        Edit("assistant.agent", {"kind": "adapter", "file": "x.py"}),
        Edit("assistant.model", {"url": "http://127.0.0.1:9"}),
        Edit("data_dir", "/tmp"),
        Edit("https", {"certificate": "x.pem"}),
        Edit("speech.voices.en", "../voice.onnx"),
        Edit("room", {"name": {"deep": 1}}),
        Edit("room", {"name": "\ud800"}),
        Edit("room", None),
        Edit("routine", {"command": "sh"}),
    ],
)
def test_nothing_that_names_a_program_or_a_file_can_be_set(edit):
    with pytest.raises(Refused):
        check_allowed(edit)
