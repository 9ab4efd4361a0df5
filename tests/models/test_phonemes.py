from unittest import mock

from roomtone_models import phonemes as module
from roomtone_models.phonemes import phonemes


def test_espeak_is_asked_about_a_word_once_in_each_language_until_too_many_are_kept(monkeypatch):
    monkeypatch.setattr(module, "_remembered", {})
    monkeypatch.setattr(module, "MOST_REMEMBERED", 2)
    monkeypatch.setattr(module, "_spoken", spoken := mock.Mock(wraps=module._spoken))

    garage, hand, again = phonemes(["garage", "hand", "garage"], "en")
    assert again == garage != hand
    assert phonemes(["hand", "lamp"], "en")[0] == hand
    assert phonemes(["garage"], "fr") != [garage]
    assert phonemes(["hand"], "en") == [hand]
    asked = [call.args[0] for call in spoken.call_args_list]
    assert asked == ["garage, hand", "lamp", "garage", "hand"]
