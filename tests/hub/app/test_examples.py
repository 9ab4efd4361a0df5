"""Every example that the page shows is planned here, as a turn would plan it."""

from types import SimpleNamespace

import pytest

from roomtone_hub.app.examples import examples_for
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.skills.help.suggestions import names_for, suggestions
from tests.kit.text_home import dry

KINDS = "light switch cover climate lock door fan media_player vacuum mower valve humidifier"
KINDS += " script scene contact person"
NAMES = {
    "en": "Uplighter,Kettle,Awning,Radiator,Side Gate,Carport,Breezer,Beamer,Dusty,Shaun,Tap,"
    "Mister,Bath Time,Cinema,Skylight,Ida",
    "de": "Stehlampe,Kocher,Markise,Heizung,Haustür,Garagentor,Lüfter,Beamer,Sauger,Mäher,Ventil,"
    "Befeuchter,Badezeit,Kino,Dachfenster,Ida",
}
# Where an example stands under one heading, and is carried out by the skill next to it.
NEIGHBOURS = {"status": ["device"]}
SERVICES = {
    "weather": {"place": "Leeds, GB"},
    "news": {"feeds": {"Home": "http://127.0.0.1:9/feed"}},
    "search": {"url": "http://127.0.0.1:9"},
}


def house_in(language, folder, kinds=KINDS, **settings):
    names = dict(zip(KINDS.split(), NAMES.get(language, NAMES["en"]).split(","), strict=True))
    devices = [{"name": names[kind], "kind": kind, "room": "studio"} for kind in kinds.split()]
    rooms = [{"name": "studio", "floor": "Dachgeschoss"}, {"name": "atelier"}]
    config = Config(
        data_dir=folder,
        timezone="Europe/London",
        language=language,
        virtual_device=devices,
        room=rooms,
        **settings,
    )
    house = House.from_config(config)
    responder = dry(house, config=config)
    readings = SimpleNamespace(by_room=lambda quantity: ["atelier"] if kinds else [])
    lists = SimpleNamespace(lists=["camping"])
    shown = examples_for(responder, house, readings, lists, config.routine, "studio")
    for topic in shown.topics:
        for text in topic.examples:
            assert responder.plan(text, "studio").is_whole, text
    return house, responder, shown, [text for one in shown.topics for text in one.examples]


@pytest.mark.parametrize("language", NAMES)
def test_every_suggestion_is_for_its_skill_and_a_full_house_shows_them_all(language, tmp_path):
    routines = [
        {
            "say": ["zappa"],
            "do": ["turn on the lights" if language == "en" else "mach das Licht an"],
        },
        {"say": ["elsewhere"], "do": ["zappa"], "room": "atelier"},
    ]
    house, responder, shown, texts = house_in(language, tmp_path, routine=routines, **SERVICES)
    skills = responder.registry
    written = responder.language.wording_of(suggestions.__code__.co_filename).data["suggestions"]
    names = names_for(house, "studio", ["camping"], ["atelier"])
    filled = [one for one in suggestions(responder.language, skills, names) if one[0] in written]
    assert len(filled) == sum(map(len, written.values()))
    wrong = []
    for id, text in filled:
        plan = responder.plan(text, "studio")
        ids = {skills.for_step(step).id for step in plan.steps}
        if not plan.is_whole or not ids & {id, *NEIGHBOURS.get(id, ())}:
            wrong.append((text, ids))
        elif (text in texts) != skills[id].is_set_up():
            wrong.append((text, "shown"))
    assert not wrong
    assert (shown.language, "zappa" in texts, "elsewhere" in texts) == (language, True, False)
    assert all(name in " ".join(texts) for name in NAMES[language].split(","))


def test_an_empty_house_is_shown_only_what_works_there(tmp_path):
    _, _, shown, texts = house_in("en", tmp_path, kinds="")
    assert "set a 9 minute pasta timer" in texts
    assert not {"lights", "device", "scene", "weather", "music"} & {x.skill for x in shown.topics}
    assert {"control lights", "play music", "give the weather"} <= set(shown.not_set_up)
    assert not shown.has_assistant


@pytest.mark.parametrize("language", ["fr", "nl", "pl"])
def test_another_language_is_shown_its_own_sentences_and_no_english(language, tmp_path):
    _, _, shown, texts = house_in(language, tmp_path)
    assert {"lights", "timer", "clock"} <= {one.skill for one in shown.topics}
    assert any("Uplighter" in text for text in texts)
    assert not {"the", "turn"} & set(" ".join(texts).split())
