from datetime import datetime
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest

from roomtone_hub.actions.pin_words import PinWords
from roomtone_hub.language.clauses import split_clauses
from roomtone_hub.language.free_text import written_words
from roomtone_hub.language.language import load_language
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import MatchAttempt, whole_match
from roomtone_hub.language.spoken_form import spoken_form
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.wording import inflection
from roomtone_hub.schedule.time_meaning import Purpose, resolve
from roomtone_hub.schedule.time_wording import time_wording

NOW = datetime(2027, 2, 24, 5, 0, tzinfo=ZoneInfo("Europe/Berlin"))  # a Wednesday


@pytest.fixture
def german():
    return load_language("de")


def slot(language, template, text):
    match = whole_match(language.templates.compile(template), written_words(text))
    return match and match.slots[0].value


def when(language, text):
    words = written_words(text)
    found = times(language).readers()["surely_when"](MatchAttempt(words), 0)
    return next((one.value for one in found if one.end == len(words)), None)


@pytest.mark.parametrize(
    ("code", "text", "value"),
    [
        ("de", "einundzwanzig", 21),
        ("de", "hundertzwölf", 112),
        ("de", "zwo", 2),
        ("de", "dreißig", 30),
        ("de", "zweitausendsiebenundzwanzig", 2027),
        ("de", "neunzehnhundertvierundachtzig", 1984),
        ("de", "anderthalb", "1.5"),
        ("de", "zweieinhalb", "2.5"),
        ("de", "zwanzig Komma fünf", "20.5"),
        ("de", "2,5", "2.5"),
        ("de", "21.5", "21.5"),
        ("de", "1.000", 1000),
        ("de", "1,000", 1),
        ("de", "ein", None),
        ("de", "Jahrhundert", None),
        ("fr", "vingt et une", 21),
        ("fr", "quatre-vingt-dix-sept", 97),
        ("fr", "19,5", "19.5"),
        ("zh-CN", "二十五", 25),
        ("zh-CN", "1,000", 1000),
    ],
)
def test_numbers(code, text, value):
    assert slot(load_language(code), "{number}", text) == (value and Fraction(value))


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("eine Minute", 1),
        ("eine halbe Stunde", 30),
        ("einer Viertelstunde", 15),
        ("eine Dreiviertelstunde", 45),
        ("anderthalb Stunden", 90),
        ("zwei einhalb Stunden", 150),
        ("2,5 Minuten", 2.5),
        ("einer Stunde und zehn Minuten", 70),
    ],
)
def test_durations(german, text, minutes):
    assert slot(german, "{duration}", text) == 60 * minutes


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("halb acht", "02-24 07:30"),
        ("um halb eins mittags", "02-24 12:30"),
        ("elf Uhr mittags", "02-24 11:00"),
        ("viertel vor sieben", "02-24 06:45"),
        ("viertel nach 6 abends", "02-24 18:15"),
        ("dreiviertel acht", "02-24 07:45"),
        ("fünf vor halb acht", "02-24 07:25"),
        ("zehn nach halb 7", "02-24 06:40"),
        ("um 7 Uhr 30", "02-24 07:30"),
        ("um sieben Uhr fünf", "02-24 07:05"),
        ("um 19.45 Uhr", "02-24 19:45"),
        ("um ein Uhr nachts", "02-25 01:00"),
        ("morgen früh um sechs", "02-25 06:00"),
        ("heute Morgen um 9", "02-24 09:00"),
        ("morgen Mittag", "02-25 12:00"),
        ("übermorgen um 20 Uhr", "02-26 20:00"),
        ("Freitagabend um acht", "02-26 20:00"),
        ("am 3. März um 14 Uhr", "03-03 14:00"),
        ("am dritten März um 14:10", "03-03 14:10"),
        ("am 24.12. um 18 Uhr", "12-24 18:00"),
        ("nächsten Mittwoch um 17 Uhr", "03-03 17:00"),
        ("in einer Viertelstunde", "02-24 05:15"),
        ("um Mitternacht", "02-25 00:00"),
    ],
)
def test_times(german, text, moment):
    assert f"{resolve(when(german, text), NOW, Purpose.ALARM):%m-%d %H:%M}" == moment


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("werktags um halb sieben", "jeden Werktag um 6:30 Uhr"),
        ("jeden Morgen um 7", "jeden Tag um 7 Uhr"),
        ("montags und freitags um 18 Uhr", "jeden Montag und Freitag um 18 Uhr"),
        ("jeden Sonntagabend um acht", "jeden Sonntag um 20 Uhr"),
        ("alle zwei Tage um 15 Uhr", "alle 2 Tage um 15 Uhr"),
        ("jeden ersten Montag im Monat um 9 Uhr", "jeden Monat am ersten Montag um 9 Uhr"),
    ],
)
def test_repeats(german, text, said):
    asked = when(german, text)
    first = resolve(asked, NOW, Purpose.ALARM)
    assert time_wording(german).repeating(asked.repeat, first) == said


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Es ist 7:05 Uhr.", "Es ist sieben Uhr fünf."),
        ("Um 1 Uhr oder 13:00.", "Um ein Uhr oder dreizehn Uhr."),
        ("Montag, der 3. März 1984", "Montag, der dritte März neunzehnhundertvierundachtzig"),
        ("Am Montag, dem 1. Mai.", "Am Montag, dem ersten Mai."),
        ("Bis zum 24.12.", "Bis zum vierundzwanzigsten Dezember"),
        ("Jeden Monat am 3. um 9 Uhr", "Jeden Monat am dritten um neun Uhr"),
        ("-2,5° und 1 %", "minus zwei Komma fünf Grad und ein Prozent"),
        ("1.000 kWh, 1 h", "eintausend Kilowattstunden, eine Stunde"),
        ("Das macht 1,50 €.", "Das macht ein Euro und fünfzig Cent."),
        ("1 Lampe, 1 Timer, Nummer 1.", "eine Lampe, ein Timer, Nummer eins."),
        ("Der 5-Minuten-Timer, z. B.", "Der fünf-Minuten-Timer, zum Beispiel"),
    ],
)
def test_spoken_form(german, written, spoken):
    assert spoken_form(written, german) == spoken


def test_an_ordinal_ends_no_sentence(german):
    clauses = ["Am 3. Tag ist Montag, 4. März.", "Es sind 21.", "Das war's."]
    assert split_clauses(" ".join(clauses), german) == clauses


def test_a_reply_puts_its_values_in_their_case_and_gender(german):
    fill = inflection("de").fill
    rooms = german.listed(["küche", "kinderzimmer 2", "wintergarten", "xyz"])
    assert fill("{rooms:in}", {"rooms": rooms}) == (
        "in der Küche, im Kinderzimmer 2, im Wintergarten und in Xyz"
    )
    time = german.duration(2 * 86400 + 60)
    assert fill("{time}|in {time:dative}|{n}", {"time": time, "n": 20.5}) == (
        "2 Tage und eine Minute|in 2 Tagen und einer Minute|20,5"
    )


def test_a_name_typed_without_umlauts_is_found_and_so_is_one_with(german):
    names = plain_names(german, ("Küche", "Buero", "Straße"))
    for said, name in [("Kueche", "Küche"), ("Büro", "Buero"), ("STRASSE", "Straße")]:
        found = names.read(MatchAttempt(written_words(said)), 0)
        assert next(found).value == (name,)


@pytest.mark.parametrize(
    "said", ["fünf null drei zwölf", "fünfzig drei zwölf", "Fünfzigtausenddreihundertzwölf"]
)
def test_a_pin_in_words_is_read_and_hidden(german, said):
    words = PinWords(german)
    assert words.read(said) == "50312"
    assert words.hide(f"Merke {said} gut", 4) == "Merke … gut"


def test_a_word_in_a_template_may_have_choices_within_it(german):
    pattern = german.templates.compile("licht[er] (an|ein)schalt(e|en)")
    assert whole_match(pattern, ["lichter", "einschalten"])
    assert not whole_match(pattern, ["licht", "schalten"])
