"""In a French home, nearly every sentence and reply is home-assistant-intents'."""

import asyncio

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.wording import is_unsaid
from roomtone_hub.turn.candidates import Candidates
from roomtone_hub.understanding.plan import Completeness
from tests.hub.skills.test_online import online
from tests.kit import music_home
from tests.kit.everyday_home import Home
from tests.kit.text_home import dry

FAILED = "Une erreur est intervenue pendant le traitement"
NOT_UNDERSTOOD = "Désolé, je n'ai pas compris"
DEVICES = [
    Device("Plafonnier", "kitchen"),
    Device("Lampe d'Élodie", "entrée"),
    Device("Lampe 2", "salle à manger"),
    Device("Volet de l'entrée", "entrée", Kind.COVER),
    Device("Thermostat", "entrée", Kind.CLIMATE),
    Device("Porte", "entrée", Kind.LOCK, may_open=True),
    Device("Four", "kitchen", Kind.SWITCH, confirm=True),
]


@pytest.fixture
def home(tmp_path):
    store_pin(tmp_path, "4821")
    return Home(tmp_path, House([], DEVICES), language="fr").running()


@pytest.fixture(scope="module")
def responder(tmp_path_factory):
    config = Config(data_dir=tmp_path_factory.mktemp("fr"), timezone="UTC", language="fr")
    return dry(House([], DEVICES), config=config)


async def test_devices_are_changed_and_asked_about(home):
    for text, reply in [
        ("Allume l\u2019entrée, s'il te plaît.", "Allumé"),
        ("est-ce que la lampe d'elodie est allumée ?", "Oui"),
        ("quelles lumières sont éteintes", "Lampe 2 et Plafonnier"),
        ("RÈGLE LA LAMPE DEUX À QUATRE-VINGT-DIX POUR CENT", "Luminosité réglée"),
        ("ouvre les volets de l'entrée", "Ouverture en cours"),
        ("règle la température à 19,5 degrés", "Température réglée sur 19,5 degrés"),
        ("quelle heure est-il", "Il est 15:05"),
    ]:
        assert await home.say(text) == reply
    _, elodie, second, shutter, thermostat, *_ = map(home.house.state, home.house.devices)
    assert (elodie.on, second.percent, shutter.on, thermostat.degrees) == (True, 90, True, 19.5)


async def test_what_needs_a_pin_or_a_yes_cannot_be_asked_for_and_so_is_not_done(home):
    for text in ("déverrouille la porte", "allume le four"):
        reply = await home.reply(text)
        assert (reply.text, reply.failed, reply.asks) == (FAILED, True, False)
        assert not home.services.approvals.pending.asked_in("kitchen")
        assert await home.say("4821") == await home.say("yes") == NOT_UNDERSTOOD
    assert not any(home.house.state(one).on for one in home.house.devices[-2:])


async def test_a_device_that_fails_is_never_confirmed(home):
    class Dead:
        async def apply(self, device, change):
            raise OSError

    home.house.connectors[""] = Dead()
    reply = await home.reply("allume le plafonnier")
    assert (reply.text, reply.failed) == (FAILED, True)


async def test_timers_are_told_as_they_are_and_ring_with_the_bell_alone(home):
    assert await home.say("supprime le minuteur") == "Désolé, je n'ai pas trouvé ce minuteur"
    assert await home.say("mets un minuteur de 120 minutes") == "Minuteur lancé"
    await asyncio.sleep(45 * 60)
    assert await home.say("combien de temps reste-t-il") == "1 heure et 15 minutes restantes."
    assert await home.say("enlève 3 heures au minuteur") == FAILED
    assert await home.say("minuteur de une minute") == "Minuteur lancé"
    assert await home.say("annule tous les minuteurs") == "2 minuteurs supprimés."
    await home.say("minuteur de dix secondes")
    await asyncio.sleep(11)
    assert [is_unsaid(text) for _, text in home.rings] == [True]


async def test_a_command_can_be_put_off(home):
    assert await home.say("allume le plafonnier dans 5 minutes") == "Commande reçue"
    assert not home.lit()
    await asyncio.sleep(301)
    assert home.lit() == {"kitchen/Plafonnier"}


async def test_a_list_keeps_the_words_as_they_were_said(home):
    assert await home.say("Ajoute œufs frais à la liste de courses.") == "œufs frais ajouté"
    assert home.services.lists.lists == {"shopping": ("œufs frais",)}
    assert await home.say("coche pain de la liste de courses") == FAILED


@pytest.mark.real_time
async def test_the_weather_is_the_forecast_s(tmp_path):
    async with online(tmp_path, language="fr") as home:
        assert await home.say("quel temps fait-il") == "Nuageux et il fait 0 degrés."
        assert await home.say("quel temps fait-il à Leeds") == "Nuageux et il fait 0 degrés."
        assert await home.say("quel temps fait-il à Nullepart") == FAILED


@pytest.mark.real_time
async def test_music_is_played_and_paused(tmp_path):
    music_home.write_tone(tmp_path / "music/a.mp3", 400, title="Vesoul", artist="Brel")
    home = music_home.Home(tmp_path, folder=tmp_path / "music")
    home.config = home.config.model_copy(update={"language": "fr"})
    async with home.running():
        assert await home.say("mets la musique en pause") == FAILED
        assert await home.say("joue Vesoul") == "Lecture de Vesoul en cours"
        await music_home.until(lambda: home.speakers["kitchen"].pitch == 400)
        assert await home.say("mets la musique en pause") == "Lecture en pause"
        assert [one.paused for one in home.music.playing()] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "n'allume pas la lumière",
        "allume pas le plafonnier",
        "ajoute pas de lait à la liste de courses",
        "n'éteins pas le plafonnier dans 5 minutes",
        "allume la lampe 23",
        "turn on the lights",
    ],
)
def test_these_are_no_command(responder, text):
    assert not responder.plan(text, "kitchen").steps


@pytest.mark.parametrize(
    ("text", "completeness"),
    [
        ("allume la lumière de l'entrée", Completeness.CLOSED),
        ("allume la lumière", Completeness.COULD_GO_ON),
        ("allume la lumière dans", Completeness.UNFINISHED),
        ("éteins la lumière de la salle à", Completeness.UNFINISHED),
        ("les baleines dorment debout", Completeness.COULD_GO_ON),
    ],
)
def test_the_words_say_whether_more_may_come(responder, text, completeness):
    assert responder.plan(text, "kitchen").completeness is completeness


def test_a_command_after_the_verb_for_play_is_no_song(responder):
    steps = responder.plan("lance un minuteur de 5 minutes", "kitchen").steps
    assert "music.play" not in [step.intent for step in steps]


def test_a_near_miss_is_found_by_its_sound(responder):
    candidates = Candidates(responder.language, "Et teint le plat fonnier.")
    nearest, *_ = responder.sound_search.nearest(candidates.words)
    sentence = candidates.written(nearest).sentence
    assert sentence.startswith("Étein")
    (step,) = responder.plan(sentence, "kitchen").steps
    assert (step.intent, step.targets) == ("lights.off", ("Plafonnier",))


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Rallume la lumière.", "lights.on"),
        ("Éteins tout.", "lights.off"),
        ("Allume toutes les lumières.", "lights.on"),
        ("Mets la lumière à moitié.", "lights.set"),
        ("Mets le chauffage à 21 °C.", "device.set"),
        ("Mets du sel sur la liste des courses.", "list.add"),
        ("Mets la musique en pose.", "music.pause"),
        ("Mets une minuterie d'une heure.", "timer.set"),
        ("T'as l'heure ?", "clock.query"),
        ("Il fait quel temps dehors ?", "weather.query"),
    ],
)
def test_everyday_wordings_are_read_as_the_package_s(responder, text, intent):
    plan = responder.plan(text, "kitchen")
    assert (plan.is_whole, [step.intent for step in plan.steps]) == (True, [intent])


async def test_lights_are_dimmed_and_brightened(home):
    await home.say("règle le plafonnier à 50%")
    assert await home.say("baisse un peu la lumière") == "Luminosité baissée."
    assert await home.say("monte le plafonnier de 30 pour cent") == "Luminosité augmentée."
    assert home.house.state(home.house.devices[0]).percent == 70
    assert await home.say("est-ce que le plafonnier est allumé") == "Oui"


def test_a_title_with_a_name_of_the_house_is_no_song(responder):
    assert not responder.plan("mets le plafonnier comme d'habitude", "kitchen").steps
