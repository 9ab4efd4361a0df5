"""What holds in all the languages of home-assistant-intents.

`python -m tests.hub.intents.test_every_language` rewrites the manual's table.
"""

import re

import pytest
from home_assistant_intents import get_intents, get_languages

from benchmarks.sampled_intents import HERE, compared, responder_in
from roomtone_hub.actions import approval
from roomtone_hub.app.intents.replies import translated
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.language.negations import NEGATIONS
from roomtone_hub.language.wording import Wording, is_unsaid
from tests.kit.paths import ROOT

PAGE = ROOT / "docs/reference/languages.md"
OTHERS = [code for code in get_languages() if code != "en"]
ENGLISH = re.compile(r"\b(the|turned|opening|closing|sorry, i|couldn't|not aware|is not)\b", re.I)
COLUMNS = {
    "Switch": "TurnOn TurnOff",
    "Dim": "LightSet",
    "Ask": "GetState",
    "Heating": "ClimateSetTemperature ClimateGetTemperature",
    "Timers": "StartTimer CancelTimer TimerStatus",
    "Lists": "ShoppingListAddItem",
    "Volume": "SetVolume",
    "Music": "MediaPause MediaUnpause MediaNext",
    "Time": "GetCurrentTime GetCurrentDate",
    "Weather": "GetWeather",
}


def has(data, intent):
    """Sentences, and a reply to most of them."""
    blocks = data["intents"].get(intent, {}).get("data", [])
    paths = [("intents", intent, block["response"]) for block in blocks]
    replies = [translated(data["responses"], path) for path in paths]
    return 2 * replies.count(None) < len(replies)


def table():
    rows = [["Code", *COLUMNS], ["---"] * (len(COLUMNS) + 1)]
    for code in OTHERS:
        data = get_intents(code)
        each = ([has(data, f"Hass{one}") for one in some.split()] for some in COLUMNS.values())
        rows.append([f"`{code}`", *("yes" if all(one) else "some" * any(one) for one in each)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def with_todays_table(page):
    return re.sub(r"(?m)^\| Code .*\n(?:\|.*\n)*", lambda _: table(), page)


def test_the_manual_says_what_each_language_has():
    assert "| Code |" in PAGE.read_text()
    assert PAGE.read_text() == with_todays_table(PAGE.read_text())


def test_no_reply_that_would_be_used_is_in_english():
    for code in OTHERS:
        responses = get_intents(code)["responses"]
        paths = [
            ("intents", name, key) for name, some in responses["intents"].items() for key in some
        ]
        for path in [*paths, *(("errors", key) for key in responses["errors"])]:
            source = translated(responses, path) or ""
            said = re.sub(r"(?s)\{[{%#].*?[}%#]\}", "", source)
            assert path[1] == "HassRespond" or not ENGLISH.search(said), (code, path)


def test_every_language_has_a_general_error_to_say_in_place_of_asking_for_the_pin():
    for code in OTHERS:
        asking = Wording(approval.__file__, code)
        said = asking.say("ask_pin", actions="")
        assert asking.is_own or (is_unsaid(said) and len(said) > 5 and not ENGLISH.search(said))
        assert code.partition("-")[0] in NEGATIONS


# No spaces; right to left; endings on names; other scripts. The benchmark tries all of them.
@pytest.mark.parametrize("code", ["zh-CN", "ja", "th", "he", "tr", "hi"])
def test_a_language_s_own_sentences_are_read_as_hassil_reads_them(code):
    found = list(compared(code, 12))
    assert len(found) >= 10
    assert [sentence for sentence, agrees, _ in found if not agrees] == []
    assert [reply for *_, reply in found if is_unsaid(reply) or ENGLISH.search(reply)] == []


@pytest.mark.parametrize(
    ("code", "name", "done", "percent", "negated"),
    [
        ("zh-CN", "台灯", "把台灯亮度调到百分之五十。", 50, "不要打开台灯"),
        ("ja", "ランプ", "ランプを点けて。", None, "ランプを点けないで"),
        ("he", "מנורה", "הדלק את המנורה!", None, "אל תדליק את המנורה"),
        ("ru", "Торшер", "ВКЛЮЧИ ТОРШЕР.", None, "не включай торшер"),
        (
            "de",
            "Große Süd-Leuchte",
            "Grosse Südleuchte einschalten.",
            None,
            "Große Süd-Leuchte nicht einschalten",
        ),
    ],
)
def test_names_and_numbers_in_any_script(code, name, done, percent, negated):
    responder = responder_in(code, House([HERE], [Device(name, HERE), Device("other", HERE)]))
    (step,) = responder.plan(done, HERE).steps
    assert (step.targets, step.percent) == ((name,), percent)
    assert not responder.plan(negated, HERE).is_whole


def test_a_timer_that_is_not_understood_is_no_song():
    responder = responder_in("fr", House([HERE], []))

    def intents(text):
        return [step.intent for step in responder.plan(text, HERE).steps]

    assert "music.play" not in intents("Mets un minuteur de deux heures et quart")
    assert "music.play" not in intents("Lance un minuteur pour un petit moment")
    assert intents("Mets un air de Brassens") == ["music.play"]


if __name__ == "__main__":
    PAGE.write_text(with_todays_table(PAGE.read_text()))
