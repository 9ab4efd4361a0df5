import asyncio
from datetime import UTC, datetime
from functools import cache

import pytest

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.turn.words import is_noise
from roomtone_hub.understanding.edits import Editor


@cache
def speaking(code, *devices):
    config, now = Config(timezone="UTC", language=code), datetime(2027, 1, 2, tzinfo=UTC)
    house = House(devices=[Device(*one) for one in devices])
    return build_responder(
        asyncio.run(dry_services(config, load_language(code), house, lambda: now))
    )


def french():
    return speaking("fr", ("Lustre", "entrée"), ("Lampadaire", "salon"))


def german():
    return speaking("de", ("Stehlampe", "stube"), ("Deckenlicht", "Flur"))


@pytest.mark.parametrize(
    ("text", "plainly"),
    [
        ("Mach lieber die Stehlampe an", "Mach die Stehlampe an"),
        ("Schalte doch lieber das Licht im Flur aus", "Schalte das Licht im Flur aus"),
        ("Weck mich besser um sieben", "Weck mich um sieben"),
    ],
)
def test_a_german_second_thought_is_an_order(text, plainly):
    plan = german().plan(text, "stube")
    assert plan.is_whole
    assert plan.steps == german().plan(plainly, "stube").steps


@pytest.mark.parametrize(
    "text", ["Mach lieber nicht die Stehlampe an", "Mach lieber kein Licht an"]
)
def test_a_german_second_thought_keeps_its_negation(text):
    assert not german().plan(text, "stube").is_whole


def test_a_german_order_that_starts_like_a_correction_is_not_tried_as_one(monkeypatch):
    responder = german()
    last = responder.plan("Mach das Licht im Flur an", "stube")
    responder.dialogue.note("stube", last, [Outcome()])
    monkeypatch.setattr(Editor, "_splices", lambda *_: pytest.fail("it tried an edit"))
    plan = responder.plan("Mach die Stehlampe an", "stube")
    responder.dialogue.close("stube")

    assert [step.as_json()["targets"] for step in plan.steps] == [("Stehlampe",)]


@pytest.mark.parametrize(
    ("text", "step"),
    [
        ("Allumez la lumière de l\u2019entrée.", {"intent": "lights.on", "targets": ("Lustre",)}),
        ("Éteignez le lustre, s'il vous plaît.", {"intent": "lights.off"}),
        ("Euh, allume-moi le lampadaire", {"intent": "lights.on", "targets": ("Lampadaire",)}),
        ("Pourriez-vous m'allumer le lustre ?", {"intent": "lights.on"}),
        ("Réglez le lampadaire à 30%.", {"intent": "lights.set", "percent": 30}),
        ("Met un minuteur de 10 min.", {"intent": "timer.set", "seconds": 600}),
        ("Mets un minuteur d'1h30.", {"intent": "timer.set", "seconds": 5400}),
        ("Lancez un timer d'un quart d'heure", {"intent": "timer.set", "seconds": 900}),
        ("Quelle heure est-t-il ?", {"intent": "clock.query"}),
        ("Arrête !", {"intent": "stop"}),
    ],
)
def test_french_as_people_say_it_and_whisper_writes_it(text, step):
    plan = french().plan(text, "salon")
    assert step.items() <= plan.steps[0].as_json().items()
    assert plan.text == text


@pytest.mark.parametrize(
    "text",
    [
        "N'allumez pas le lustre",
        "Qui a allumé le lustre ?",
        "Mais où sont mes clés ?",
        "Mais tu as raison",
        "Je veux pas éteindre le lustre",
    ],
)
def test_no_variant_makes_a_command_of_what_is_none(text):
    assert not french().plan(text, "salon").is_whole


@pytest.mark.parametrize(
    ("code", "text", "noise"),
    [
        ("fr", "Sous-titres réalisés par la communauté d'Amara.org", True),
        ("de", "Untertitel im Auftrag des ZDF, 2017", True),
        ("es", "Subtítulos por la comunidad de Amara.org", True),
        ("fr", "Merci d'allumer le lustre", False),
        ("nl", "You", False),
    ],
)
def test_what_whisper_writes_for_a_noise_is_no_words(code, text, noise):
    assert is_noise(text, load_language(code)) == noise


@pytest.mark.parametrize(
    ("code", "heard", "mended"),
    [
        ("fr", "Éteins pas la lumière", "Éteins la lumière"),
        ("de", "Mach das Licht nicht aus", "Mach das Licht aus"),
        ("es", "No apagues la luz", "Apaga la luz"),
    ],
)
def test_a_second_hearing_may_drop_no_negation_in_any_language(code, heard, mended):
    language = load_language(code)
    assert Candidates(language, heard).loses_a_proviso(Candidate(mended))
    assert not Candidates(language, mended).loses_a_proviso(Candidate(mended))
