import pytest

from roomtone_hub.language.language import load_language
from roomtone_hub.web.dashboard.turns import having


@pytest.mark.parametrize(
    ("code", "words", "text", "fits"),
    [
        ("en", "ten seconds", "Timer set for 10 seconds.", True),
        ("en", "25", "wake me in twenty-five minutes", True),
        ("en", "Twenty five", "25% it is", True),
        ("en", "10", "listen to tennis", False),
        ("en", "ten", "100 grams", False),
        ("en", "what\u2019s cafe", "What's on at the Café?", True),
        ("en", "whats", "What\u2019s up", True),
        ("en", "a.c (", "abc (", False),
        ("de", "zwölf", "Wecker um 12 Uhr", True),
        ("de", "12", "um zwölf", True),
    ],
)
def test_a_search_goes_by_how_words_sound(code, words, text, fits):
    assert having(words, load_language(code).numbers)(text) == fits
