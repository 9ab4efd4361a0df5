"""What a household says in a day, and what it then means. All of it is model-labelled."""

import asyncio

import pytest

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_models.embeddings import MiniLM
from tests.kit.text_home import Home, dry

HOUSES = {
    "en": {
        "virtual_light": [{"name": name, "room": "den"} for name in ("Lamp", "Pendant")],
        "virtual_device": [
            {"name": "Thermostat", "room": "hall", "kind": "climate"},
            {"name": "Blind", "room": "den", "kind": "cover"},
            {"name": "Fan", "room": "den", "kind": "fan"},
            {"name": "Vacuum", "room": "den", "kind": "vacuum"},
            {"name": "Extractor Fan", "room": "hall", "kind": "fan"},
            {"name": "TV", "room": "lounge", "kind": "media_player", "options": ["Netflix"]},
        ],
    },
    "de": {
        "room": [{"name": "bad", "floor": "Obergeschoss"}],
        "virtual_light": [{"name": "Lampe", "room": "den"}, {"name": "Spot", "room": "bad"}],
        "virtual_device": [
            {"name": "Heizung", "room": "den", "kind": "climate"},
            {"name": "Rollo", "room": "den", "kind": "cover"},
            {"name": "Sauger", "room": "den", "kind": "vacuum"},
        ],
    },
}

# Turn by turn, and then the plain sentence that the last turn stands for.
SAME = """
en: put the lamp on really low = set the lamp to 10%
en: switch the lamp on low = set the lamp to 10%
en: I'd like the lights pretty bright = set the lights to 100%
en: put the volume on really low = turn the volume down
en: it's really dark in here = brighten the lights
en: turn the heating up two degrees > actually just make it twenty = set the heating to 20
en: turn the heating up two degrees > no, 21 = set the heating to 21
en: turn the heating up two degrees > no, three = turn the heating up three degrees
en: put the heating back to twenty = set the heating to 20
en: set the heating to 19 > a bit warmer = turn the heating up
en: set the heating to 19 > two degrees less = turn the heating down two degrees
en: put the fan on full > a bit lower = turn the fan down
en: put the fan on full > tad lower = turn the fan down
en: set the heating to 19 > little bit higher = turn the heating up
en: turn off the lights > but keep the pendant on = turn off the lamp
en: switch on the lights > oh no, leave the lamp off = turn on the pendant
en: open the blind a bit > all the way up = open the blind
en: put Netflix on > turn it off = turn off the TV
en: turn on the lights > just the lamp = turn on the lamp
en: add jam and figs to the list > not figs, dried dates = add jam and dried dates to the list
en: we're leaving, turn off the lights = turn off the lights
en: I'm leaving at six, turn off the lights = turn off the lights at six
en: I'm cold turn the heating up = turn the heating up
en: close the blind, it's getting dark = close the blind
en: stop the vacuum and send it home = stop the vacuum and dock the vacuum
en: turn the lamp on at six and off at eleven = turn on the lamp at 6 pm and turn it off at 11 pm
en: wake me at seven on school days = wake me at seven on weekdays
en: tomorrow I don't need an alarm = no alarm tomorrow
en: set a timer for an hour and ten = set a timer for 70 minutes
en: 9 minute timer and one for rice for 4 minutes = 9 minute timer and a 4 minute rice timer
en: turn the cooker hood off = turn off the extractor fan
en: extractor on > it's too noisy, set it to low = set the extractor fan to low
en: put the fan on full > that's really loud, turn it down = turn the fan down
en: turn on the lamp > that's too loud, turn it down = turn the volume down
en: the lamp on please = turn on the lamp
en: please, all the lights off = turn off all the lights
en: I've finished with the fan, switch it off = turn off the fan
en: tell the vacuum to do a quick clean = start the vacuum
en: put 3 minutes on the timer for the tea = set a tea timer for 3 minutes
en: start a timer for the stew for two hours and ten = set a stew timer for 130 minutes
de: liegt am Freitag irgendetwas an = was steht am Freitag an
de: haben wir morgen schon irgendwas vor = was steht morgen an
de: weck mich um 6 Uhr > oder nein, besser erst um 8 Uhr = weck mich um 8 Uhr
de: ich brauch mal Licht = Licht an
de: die Lampe ist noch an, mach sie aus = mach die Lampe aus
de: mach die Lampe an, sei so gut = mach die Lampe an
de: lass den Sauger mal fahren = starte den Sauger
de: stell das Licht ziemlich dunkel = Licht auf 10 Prozent
de: mach die Musik ganz leise = leiser
de: nicht so hell = dunkler
de: mach oben alles aus = mach das Licht im Obergeschoss aus
de: stell die Heizung auf 21 Grad > ein Grad weniger = mach die Heizung ein Grad kälter
de: Rollo halb hoch > ganz hoch = öffne das Rollo
de: mir ist kalt, mach die Heizung wärmer = mach die Heizung wärmer
de: morgen brauche ich keinen Wecker = morgen kein Wecker
"""

NOTHING = """
en: I want it really dark in here
en: I like it really dim
en: make it really quiet
en: turn the heating up twenty degrees
en: I'm cold, turn it up
en: I'm leaving soon, turn off the lights
en: I'm in the hall, turn on the lights
en: if it's dark, turn on the lights
en: I'm cold, don't turn the heating down
en: it's dark, should I turn on the lights?
en: set the heating to 19 > a bit warmer?
en: set the heating to 19 > prices are up
en: set a timer for ten minutes > just a minute
en: add jam to the list > not now, thanks
en: turn on the lamp > no, leave it on
en: turn off the lamp > but leave the lamp off
en: turn off the lamp > but leave the fan on
en: turn off the lamp > no, don't leave it on
en: turn off the lamp > but leave it on?
en: turn off the lamp > but they always leave it on
en: set a timer for ten minutes > no, leave it off
en: the lamp on, please?
en: are all the lights off please
en: I'm not done with the fan, leave it on
en: I'm done with the fan
de: mach die Lampe an > nein, lass sie an
de: mach die Lampe aus > nein, lass sie nicht an
de: ich will es sehr laut haben
de: mir ist kalt, mach es lauter
"""


def config_for(code, folder):
    return Config(data_dir=folder, language=code, timezone="Europe/London", **HOUSES[code])


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """The last turn's plan. No German here rests on the embedder's knowing German."""
    configs = {code: config_for(code, tmp_path_factory.mktemp(code)) for code in HOUSES}
    model = MiniLM()
    responders = {
        code: dry(House.from_config(config), config=config, embedder=model)
        for code, config in configs.items()
    }

    def last_plan(code, turns):
        responder, (*before, text) = responders[code], turns.split(" > ")
        for said in before:
            plan = responder.plan(said, "den")
            assert plan.is_whole
            responder.dialogue.note("den", plan, [Outcome()] * len(plan.steps))
        plan = responder.plan(text, "den")
        responder.dialogue.close("den")
        return plan

    return last_plan


def steps(plan):
    return [step.as_json() for step in plan.steps]


@pytest.mark.parametrize("line", SAME.strip().splitlines())
def test_it_means_the_plain_sentence(after, line):
    code, (turns, plain) = line[:2], line[4:].split(" = ")
    assert steps(after(code, turns)) == steps(after(code, plain)) != []


@pytest.mark.parametrize("line", NOTHING.strip().splitlines())
def test_it_changes_nothing(after, line):
    plan = after(line[:2], line[4:])
    assert all(step.missing or step.intent.endswith(".query") for step in plan.steps)


@pytest.mark.parametrize(
    ("code", "turns"),
    [
        ("en", "turn off the fan > wait, keep it on"),
        ("en", "turn the lamp off in an hour > no, leave the lamp on"),
        ("en", "set the lamp to 40% > actually leave the lamp off"),
        ("de", "mach die Lampe aus > nein, lass sie an"),
        ("de", "mach die Lampe an > nee, lass die Lampe lieber aus"),
    ],
)
def test_leaving_it_as_it_was_takes_the_command_back(after, code, turns):
    (step,) = after(code, turns).steps
    assert (step.intent, len(step.replaces)) == ("undo", 1)


@pytest.mark.parametrize("second", ["um 22 Uhr aus", "mach es um 22 Uhr aus"])
def test_a_time_within_a_clause_stays_with_it(after, second):
    plan = after("de", f"mach das Licht um 18 Uhr an und {second}")
    assert [(step.intent, step.at[-8:-3]) for step in plan.steps] == [
        ("lights.on", "18:00"),
        ("lights.off", "22:00"),
    ]


async def test_undo_after_a_question_leaves_the_command_before_it(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("add jam and figs to the shopping list")
        assert (await home.reply("clear the shopping list")).asks
        assert await home.say("no wait, undo that") == "OK, I haven't done it."
        await home.say("yes")
        assert await home.say("take the figs off") == "Took figs off the shopping list."
        assert "one item: jam" in await home.say("what's on the shopping list")


@pytest.mark.parametrize(
    "turns",
    [
        "turn on the lamp > tad softer",
        "turn the lamp on > no, dimmer",
        "switch on the lamp > I meant dim it",
        "set the lamp to 80% > no, dim it",
    ],
)
def test_dimming_leaves_on_what_was_just_switched_on(after, turns):
    (step,) = after("en", turns).steps
    assert (step.intent, step.targets, step.replaces) == ("lights.dimmer", ("Lamp",), ())


async def test_everything_off_tells_of_the_plugs_that_stay_on(tmp_path):
    plugs = [Device("Iron", "den", Kind.SWITCH), Device("Pump", "shed", Kind.SWITCH)]
    async with Home(tmp_path, House([], [Device("Lamp", "den"), *plugs])).running() as home:
        assert "still" not in await home.say("turn off everything", "den")
        await home.say("turn on the iron and the pump", "den")
        reply = await home.say("switch everything off in the den", "den")
        assert reply.endswith(". The Iron is still on.")
        assert "still" not in await home.say("turn off all the lights", "den")
        await home.say("turn on the lamp and turn off everything in the den in 5 minutes", "den")
        await asyncio.sleep(301)
        assert "is off" in await home.say("is the lamp on", "den")


async def test_a_list_of_one_timer_names_it(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("set a rice timer for 9 minutes")
        for text in ("what timers have we got running", "list my timers"):
            assert await home.say(text) == "The rice timer has 9 minutes left."
        assert await home.say("how long is left") == "9 minutes left."


async def test_what_is_in_the_house_comes_off_the_list(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("add jam and figs to the shopping list")
        reply = await home.say("I've already got figs, cross them off")
        assert reply == "Took figs off the shopping list."


async def test_my_alarm_is_this_rooms_and_the_later_one_can_be_named(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("wake me at 6 am", "hall")
        for hour in (7, 8, 9):
            await home.say(f"set an alarm for {hour} am", "bedroom")
        assert "7 AM" in await home.say("when does my alarm go off", "bedroom")
        assert "7 AM" in await home.say("when does the alarm go off", "bedroom")
        assert "6 AM" in await home.say("when does my alarm go off", "kitchen")
        assert "9 AM" in await home.say("cancel the later alarm", "bedroom")
        assert "7 AM" in await home.say("cancel the earlier alarm", "bedroom")
