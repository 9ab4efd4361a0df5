import random
import string

import pytest

from roomtone_hub.config import Config
from roomtone_hub.home.house import House, Light
from roomtone_hub.language.language import load_language
from roomtone_hub.language.patterns import Chain, Read, Word
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.sound_distance import SLACK, Pronunciations, _costs, _numbered
from roomtone_hub.understanding.sound_search import SoundSearch
from roomtone_models.phonemes import phonemes
from tests.kit.text_home import dry


@pytest.fixture(scope="module")
def house():
    return House(["study"], [Light("Hall Reading Lamp", "hall"), Light("Pendant", "pantry")])


@pytest.fixture(scope="module")
def search(house):
    return dry(house).sound_search


def nearest(search, text, count=5, **options):
    found = search.nearest(split_words(text), **options)[:count]
    return [" ".join(one.words).lower() for one in found]


@pytest.mark.parametrize(
    ("heard", "said"),
    [
        ("turn of the reeding lamb", "turn off the reading lamp"),
        ("dim the pantry likes", "dim the pantry lights"),
        ("set a timer for twelve minnows", "set a timer for 12 minutes"),
        ("add figs to the chopping lift", "add figs to the shopping list"),
        ("paws the time her", "pause the timer"),
        ("turn on the lights in there", "turn on the lights in the"),
    ],
)
def test_what_was_said_is_among_the_nearest_sentences(search, heard, said):
    assert said in nearest(search, heard, 10)


def test_free_text_that_is_no_command_hides_no_sentence_with_a_misheard_start(house, tmp_path):
    (tmp_path / "en").mkdir()
    (tmp_path / "en/bath.yaml").write_text(
        "language: en\nintents:\n  Bath:\n    data:\n"
        "      - sentences: [may I have a deep warm bubble bath]\n"
    )
    search = dry(house, config=Config(data_dir=tmp_path, custom_sentences=tmp_path)).sound_search
    found = nearest(search, "now I have a deep warm bubble bath")
    assert "may i have a deep warm bubble bath" in found


def test_words_around_a_command_are_cheap_to_leave_out_only_amid_speech(search):
    words = split_words("turn on the pendant whereupon everybody departed")
    best = search.nearest(words, amid_speech=True)[0]

    assert (best.start, best.end) == (0, 4)
    assert search.nearest(words)[0].end == len(words)


def test_a_name_is_found_among_thousands_from_when_it_is_known(house):
    def read_title(reading, at):
        return ()

    chance = random.Random(1)
    titles = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(2000)]
    play = Chain([Word(frozenset(["play"])), Read("title", read_title)])
    search = SoundSearch(
        load_language(), play, house, lambda: {read_title: tuple(titles)}, phonemes
    )
    assert "play kestrel harbour" not in nearest(search, "play kiss trail harper")

    titles.append("Kestrel Harbour")
    assert nearest(search, "play kiss trail harper")[0] == "play kestrel harbour"


def test_the_distance_of_all_words_at_once_is_the_plain_edit_distance():
    swap, gap = _costs()

    def plain(word, heard):
        row = [0, *gap[heard].cumsum()]
        for sound in word:
            last, row = row, [row[0] + gap[sound]]
            for at, other in enumerate(heard):
                ways = (
                    last[at] + swap[sound, other],
                    last[at + 1] + gap[sound],
                    row[at] + gap[other],
                )
                row.append(min(ways))
        return row[-1]

    chance = random.Random(2)
    words = ["".join(chance.choices("ptkaeiosn", k=chance.randint(1, SLACK))) for _ in range(30)]
    heard = "".join(chance.choices("ptkaeiosn", k=12))
    fits = list(zip(*Pronunciations(words).fits(heard), strict=True))

    assert len(fits) > 100
    for word, start, end, cost in fits:
        assert cost == plain(_numbered(words[word]), _numbered(heard[start:end]))


def test_the_audio_is_never_asked_about_a_name_with_no_words(house):
    """A track may have no album, and a band may be called "!!!"."""

    def read_title(reading, at):
        return ()

    names = {read_title: ["", "!!!", "Hum"]}
    search = SoundSearch(load_language(), Read("title", read_title), house, lambda: names, phonemes)

    assert search.guided(["hum"], -10, lambda _: 0).words == ["Hum"]


def test_one_skills_new_name_does_not_make_other_readers_start_afresh(house):
    asked, titles = [], []

    def read_place(reading, at):
        asked.append(tuple(reading.words))
        return ()

    def read_title(reading, at):
        return ()

    play = Chain([Word(frozenset(["play"])), Read("title", read_title), Read("in", read_place)])
    search = SoundSearch(
        load_language(), play, house, lambda: {read_title: tuple(titles)}, phonemes
    )
    search.prepare()
    titles.append("Kestrel Harbour")
    search.prepare()
    assert asked.count(("pantry",)) == 1
