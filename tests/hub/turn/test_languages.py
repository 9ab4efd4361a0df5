"""An English house with a German kitchen, and someone who writes in French."""

import asyncio
from dataclasses import replace

import pytest

from roomtone_hub.assistant import words
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.assistant.prompts import standing_orders
from roomtone_hub.config import Config
from roomtone_hub.home.asker import CHAT, Asker
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.language.wording import Wording
from roomtone_hub.skills.clarify.skill import Clarify
from roomtone_hub.skills.conversation.skill import ConversationSkill
from roomtone_hub.speech import local_engines
from roomtone_hub.speech.local_engines import LocalVoice, chosen_voice, whisper_model
from roomtone_hub.turn.candidates import Candidate, Candidates
from roomtone_hub.turn.options import Heard, Options, Understanding
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.confirmation import Confirmation, to_be_confirmed
from roomtone_hub.understanding.pipeline import Request
from roomtone_hub.understanding.plan import (
    CONFIRMATION,
    GUESSED,
    UNCLEAR,
    Completeness,
    Opening,
    Plan,
    Step,
)
from roomtone_models.errors import ModelError
from tests.kit import tones
from tests.kit.text_home import dry
from tests.kit.toy_home import Home

OPEN = Completeness.COULD_GO_ON
SETTINGS = {
    "room": [{"name": "Kitchen", "language": "de-DE"}],
    "person": [{"name": "Amélie", "language": "fr"}],
}


async def test_each_is_heard_and_answered_in_their_language_and_all_share_one_house(
    tmp_path, monkeypatch
):
    # Two languages' common replies have more words than there are tones.
    monkeypatch.setattr(Responder, "common_replies", lambda self: ())
    home = Home(tmp_path)
    english, german = home.engines, tones.engines()
    home.engines, home.settings = replace(english, by_language={"de": german}), dict(SETTINGS)
    (tmp_path / "own/en").mkdir(parents=True)  # the other languages need none
    (tmp_path / "own/en/a.yaml").write_text("intents: {Wave: {data: [{sentences: [wave]}]}}")
    home.settings["custom_sentences"] = tmp_path / "own"
    async with home:
        english.voice.requests.clear()
        await home.kitchen.say("wie spät ist es")
        assert "uhr" in await home.kitchen.heard()
        assert german.transcriber.requests
        assert not english.transcriber.requests

        chat = Asker("hall", CHAT, "1", "amelie")
        *_, trace = [one async for one in home.hub.responder.answer_typed("allume Hall Lamp", chat)]
        assert home.lit() == {"hall"}
        assert "llum" in trace.reply

        await home.hub.responder.ask("stelle einen Timer auf 2 Minuten", "kitchen")
        assert "2 minute" in (await home.hub.responder.ask("list all timers", "bedroom")).reply
        await asyncio.sleep(125)
        assert not english.voice.requests

        await home.hub.responder.ask("stopp", "kitchen")
        await home.hub.responder.ask("announce in the kitchen that tea is ready", "bedroom")
        await asyncio.sleep(60)
        assert any("tea is ready" in text.lower() for text in english.voice.requests)
        assert not any("tea" in text.lower().split() for text in german.voice.requests)


def config(**settings):
    return Config(timezone="UTC", **settings)


def test_only_an_english_house_gets_the_english_whisper():
    assert whisper_model(config()) == "base.en"
    assert whisper_model(config(**SETTINGS, speech_to_text={"model": "small.en"})) == "small"


def test_a_voice_is_used_only_for_the_language_that_it_speaks():
    speech = {"voice": "en_GB-cori-high", "voices": {"fr-FR": "fr_FR-tom-medium"}}
    ours = config(language="de", speech=speech)
    voices = [chosen_voice(ours, code) for code in ("en", "de", "fr")]
    assert voices == ["en_GB-cori-high", None, "fr_FR-tom-medium"]
    with pytest.raises(ModelError, match="not for the language"):
        LocalVoice(ours, "de", persona="en_US-john-medium")


def test_espeak_stands_in_for_a_missing_voice_and_its_absence_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ModelError, match="apt install espeak-ng"):
        LocalVoice(config(), "hr")
    monkeypatch.setattr(local_engines.Espeak, "__init__", lambda self, voice: None)
    assert "Piper has no voice" in LocalVoice(config(), "hr").stands_in


@pytest.mark.parametrize(("code", "yes", "no"), [("fr", "Oui.", "Non."), ("ru", "Да!", "нет")])
def test_any_language_can_ask_what_was_meant(code, yes, no):
    language = load_language(code)
    (step,) = to_be_confirmed(Plan("meant", "hall", (Step("lights.on"),), OPEN, "", "")).steps
    assert Clarify(language).foresee(step, "hall").text == "Meant?"

    def planned(answer):
        request = Request(answer, Asker("hall"), opening=Opening(step, CONFIRMATION))
        return Confirmation(language).plan(request, lambda text: Plan(text, "", (), OPEN, "", ""))

    assert planned(yes).text == "meant"
    assert planned(no).reason == "said no"
    assert planned("yes").text == "yes"


def test_a_french_candidate_is_spelled_as_it_is_said():
    ways = Candidates(load_language("fr"), "")
    assert ways.sentence(["allume", "l", "applique"]) == "Allume l'applique"
    assert ways.sentence(["le", "volet", "est", "il", "ferme"]) == "Le volet est-il fermé"


def test_a_german_not_is_kept_unless_a_light_takes_its_place():
    german, on = load_language("de"), Candidate("Mach das Bettlicht an")
    assert not Candidates(german, "Mach das Brett nicht an").loses_a_proviso(on)
    assert Candidates(german, "Mach das Bettlicht nicht an").loses_a_proviso(on)
    assert Candidates(german, "").negated(on).sentence == "Mach das Bettlicht nicht an"


@pytest.mark.parametrize(
    ("code", "written", "mended", "invents"),
    [
        ("fr", "Prègue la température à 1°", "Règle la température à 12°", True),
        ("fr", "Mais en minuteur de 5 minutes", "Mets un minuteur de 5 minutes", False),
        ("de", "Timer für Tier Minuten", "Timer für vier Minuten", True),
        ("en", "Timer for thin minutes", "Timer for 10 minutes", False),
    ],
)
def test_a_number_that_was_not_written_is_in_doubt(code, written, mended, invents):
    assert Candidates(load_language(code), written).invents_a_number(mended) is invents


@pytest.fixture(scope="module", params=["de", "fr"])
def responder(request, tmp_path_factory):
    config = Config(data_dir=tmp_path_factory.mktemp("data"), language=request.param)
    return dry(House([], [Device("Lampe", "kitchen")]), config=config)


def test_no_sentence_of_whisper_s_hint_holds_a_command(responder):
    sentences = [one.split() for one in responder.vocabulary() if one.endswith((".", "?"))]
    assert sentences
    for said in sentences:
        assert not responder.plan(" ".join(said), "kitchen").is_whole
        for length in range(2, len(said)):
            plan = responder.plan(" ".join(said[:length]), "kitchen")
            assert plan.has_free_text or not plan.is_whole, plan.text


@pytest.mark.real_time
@pytest.mark.parametrize("responder", ["de"], indirect=True)
async def test_a_guess_with_a_strange_word_is_not_taken_for_half_a_sentence(responder):
    text, unclear = "Schalde das Licht aus.", Step("lights.off", missing=UNCLEAR)
    guess = Plan(text, "kitchen", (unclear,), Completeness.UNFINISHED, GUESSED, "")
    mind = Understanding(
        lambda text, freely: responder.plan(text, "kitchen", freely),
        responder.is_risky,
        responder.sound_search,
    )
    options = await Options(Heard(text), guess, mind, may_mend=True).find()
    assert "Schalte das Licht aus." in [one.candidate.sentence for one in options]


def test_a_persona_s_english_stays_out_of_another_language(tmp_path):
    german, personas = load_language("de"), Personas(Config(data_dir=tmp_path))
    skill = ConversationSkill(german, House([], []), personas, sessions=None)
    for name, persona in personas.by_name.items():
        step = Step("conversation.persona", name=name)
        assert skill.foresee(step, "hall").text == "Umgeschaltet."
        orders = standing_orders(persona, Wording(words.__file__, "de"))
        assert not any(word in orders for word in persona.vocabulary)
