# ruff: noqa: RUF001
import unicodedata

import pytest

from roomtone_hub.language.free_text import as_written, written_words
from roomtone_hub.support.words import name_key, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Die GROẞE Straße, Küche!", "die grosse strasse kuche"),
        ("Éteins l\u2019entrée jusqu'à 7h30", "eteins l entree jusqu a 7 h 30"),
        ("don't, what's, geht's", "dont whats gehts"),
        ("des œufs, Łazienka, IŞIK ışık, køkken", "des oeufs lazienka isik isik kokken"),
        ("Включи свет в прихожей", "включи свет в прихожей"),
        ("बत्ती चालू करो ५", "बत्ती चालू करो 5"),
        ("거실 불", "거실 불"),
        ("打开Hue灯\uff15分钟。", "打 开 hue 灯 5 分 钟"),
        ("เปิดไฟ", "เ ปิ ด ไ ฟ"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_words_in_any_script(text, words, form):
    text = unicodedata.normalize(form, text)
    assert split_words(text) == written_words(text) == words.split()


@pytest.mark.parametrize(
    "names", ["Straße|STRASSE", "l'entrée|L Entree", "Κουζίνα|ΚΟΥΖΙΝΑ", "ёлка|елка", "O'Hara|Ohara"]
)
def test_spellings_of_one_name(names):
    assert len(set(map(name_key, names.split("|")))) == 1


@pytest.mark.parametrize("names", ["かぎ|かき", "мой|мои", "कमरा|कमर", "कुल|कल", "ป่า|ป้า"])
def test_a_mark_that_makes_another_letter_makes_another_name(names):
    assert len(set(map(name_key, names.split("|")))) == 2


@pytest.mark.parametrize(
    ("text", "start", "end", "free"),
    [
        ("把牛奶加到清单", 1, 3, "牛奶"),
        ("ajoute de l'Eau à", 3, 4, "Eau"),
        ("sag „Süß“", 1, 2, "Süß"),
    ],
)
def test_free_text_comes_back_as_written(text, start, end, free):
    assert as_written(written_words(text)[start:end]) == free
