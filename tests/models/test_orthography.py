import pytest

from roomtone_models.orthography import as_written


@pytest.mark.parametrize(
    ("language", "words", "written"),
    [
        ("fr", "ouvre la porte d entrée", "ouvre la porte d'entrée"),
        ("fr", "L' applique de l", "L'applique de l'"),
        ("fr", "est ce qu il pleut aujourd hui", "est-ce qu'il pleut aujourd'hui"),
        ("fr", "y a t il quelqu un", "y a-t-il quelqu'un"),
        ("fr", "minuteur de 30 s", "minuteur de 30 s"),
        ("fr", "mets le son à fond", "mets le son à fond"),
        ("it", "le luci dell ingresso", "le luci dell'ingresso"),
        ("en", "call all units", "call all units"),
    ],
)
def test_words_are_joined_as_the_language_writes_them(language, words, written):
    assert as_written(words, language) == written
