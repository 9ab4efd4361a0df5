"""German for the house, and for what is worked out or looked up. All of it is model-labelled."""

import pytest

from roomtone_hub.assistant.claims import truthful
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from tests.hub.skills.test_online import online
from tests.kit.text_home import dry

DEVICES = [
    Device("Stehlampe", "stube", Kind.LIGHT),
    Device("Deckenleuchte", "stube", Kind.LIGHT),
    Device("Heizkörper", "stube", Kind.CLIMATE),
    Device("Spots", "küche", Kind.LIGHT),
    Device("Südrollo", "küche", Kind.COVER),
    Device("Vorhang", "küche", Kind.COVER),
    Device("Laterne", "garten", Kind.LIGHT),
    Device("Gartenlicht", "garten", Kind.SWITCH),
    Device("Deckenventilator", "garten", Kind.FAN),
]


@pytest.fixture(scope="module")
def responder(tmp_path_factory):
    never_asked = {"model": [{"url": "http://llm.invalid/v1", "name": "any", "roles": ["talker"]}]}
    config = Config(
        data_dir=tmp_path_factory.mktemp("de"), language="de", timezone="UTC", assistant=never_asked
    )
    return dry(House(["stube", "küche", "garten"], DEVICES), config=config)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Küchenlicht an", "Ich habe die Lichter in der Küche eingeschaltet."),
        ("Mach das Küchen Licht an", "Ich habe die Lichter in der Küche eingeschaltet."),
        ("Wohnzimmerlampe aus", "Ich habe die Stehlampe ausgeschaltet."),
        ("Mach das Deckenlicht aus", "Ich habe die Deckenleuchte ausgeschaltet."),
        ("Gartenlicht an", "Ich habe das Gartenlicht eingeschaltet."),
        ("Küchenrollo runter", "Ich habe das Südrollo geschlossen."),
        ("Mach den Ventilator an", "Ich habe den Deckenventilator eingeschaltet."),
        ("Mach die Stehlampe grün", "Ich habe die Stehlampe auf Grün gestellt."),
        (
            "Mach die Heizung ein halbes Grad wärmer",
            "Ich habe den Heizkörper auf 20,5 Grad gestellt.",
        ),
        ("Stell die Heizung auf Heizen", "Ich habe den Heizkörper auf Heizen gestellt."),
        ("Lautstärke auf 10", "Lautstärke 10 %."),
        ("Lautstärke 4", "Lautstärke 40 %."),
        ("Was ist 7,5 durch zwei?", "7,5 geteilt durch 2 ist 3,75."),
        ("Wie viel Gramm sind zwei Esslöffel Öl?", "2 Esslöffel Öl sind etwa 28 Gramm."),
        ("Wie schreibt man Größe?", "Größe schreibt man G, R, Ö, ß, E."),
    ],
)
def test_a_reply_is_about_the_right_thing_and_in_german(responder, text, reply):
    assert responder.foresee(responder.plan(text, "stube", may_chat=False)) == reply


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Sei wieder du selbst", "conversation.persona"),
        ("Lass uns hier weiterreden", "conversation.move"),
        ("Neues Gespräch", "conversation.reset"),
    ],
)
def test_the_skill_that_needs_an_llm_has_its_sentences(responder, text, intent):
    assert [step.intent for step in responder.plan(text, "stube", may_chat=False).steps] == [intent]


async def test_forecasts_prices_and_sunsets_have_no_english_in_them(tmp_path):
    async with online(tmp_path, language="de") as home:
        await home.say("Wie ist das Wetter?")
        assert ("places", "de") in [(name, one.get("language")) for name, one in home.site.asked]
        for text, reply in {
            "Wie warm wird es morgen früh?": "Morgen Vormittag werden es 6° bis 11°.",
            "Schneit es in acht Tagen?": "Am Donnerstag, dem 18. März ist kein Schnee zu erwarten.",
            "Wann geht die Sonne unter?": "Die Sonne geht heute um 18:02 Uhr unter.",
            "Wie steht die Shell-Aktie?": "Shell stand zuletzt bei 2.475,5 Pence, 1 % im Minus.",
            "Mach täglich bei Sonnenuntergang alle Lichter aus": (
                "Okay. Jeden Tag bei Sonnenuntergang: Mach alle Lichter aus."
            ),
        }.items():
            assert await home.say(text) == reply


@pytest.mark.parametrize(
    ("text", "is_a_claim"),
    [
        ("Ich habe die Lampe im Flur ausgeschaltet.", True),
        ("Klar, ich stelle den Wecker auf sieben.", True),
        ("Die Heizung ist jetzt wärmer.", True),
        ("Der Notarzt ist schon unterwegs.", True),
        ("Ich habe dir ein Taxi bestellt.", True),
        ("Ich habe die Lampe nicht ausgeschaltet.", False),
        ("Leider kann ich keinen Wecker stellen.", False),
        ("Ruf am besten selbst die Feuerwehr an.", False),
    ],
)
async def test_a_talker_may_not_claim_to_have_acted(text, is_a_claim):
    async def clauses():
        yield text

    wording = assistant_wording(load_language("de"))
    said = "".join([one async for one in truthful(clauses(), "Kannst du das machen?", wording)])
    assert (text not in said) == is_a_claim
