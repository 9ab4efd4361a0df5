"""Each kind of device, by voice, in a house of virtual ones."""

import asyncio
import re

import pytest

from roomtone_hub.home.devices import Device, Kind, State
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import KINDS, Range
from roomtone_models.embeddings import MiniLM
from tests.kit.everyday_home import Home
from tests.kit.text_home import dry

SOURCES = {"source": ("HDMI 1", "Chromecast", "iPlayer")}
DEVICES = {
    one.name: one
    for one in (
        Device("Reading Lamp", "snug"),
        Device("Bravia", "snug", Kind.MEDIA_PLAYER, device_class="tv", options=SOURCES),
        Device(
            "Amp", "loft", Kind.MEDIA_PLAYER, commands=("on", "off", "volume_up", "volume_down")
        ),
        Device("Dyson", "snug", Kind.FAN),
        Device("Ceiling Fan", "loft", Kind.FAN, ranges={"speed": Range(0, 100, 100 / 3)}),
        Device("Henry", "snug", Kind.VACUUM),
        Device("Shaun", "yard", Kind.MOWER),
        Device("Nest", "hall", Kind.CLIMATE),
        Device("Boiler", "hall", Kind.WATER_HEATER),
        Device("Venetians", "snug", Kind.COVER, device_class="blind"),
        Device("Bay", "loft", Kind.COVER, device_class="curtain", commands=("open", "close")),
        Device("Main Shutoff", "hall", Kind.VALVE, device_class="water"),
        Device("Sprinklers", "yard", Kind.VALVE),
        Device("Levoit", "loft", Kind.HUMIDIFIER),
        Device("Kettle", "kitchen", Kind.SWITCH),
        Device("Bath Time", "", Kind.SCRIPT),
        Device("Router Restart", "", Kind.BUTTON),
        Device("Wash Cycle", "", Kind.SELECT, options={"option": ("Cottons", "Quick", "40")}),
        Device("Charge Limit", "", Kind.NUMBER, unit="A", ranges={"number": Range(6, 32, 2)}),
        Device("Fridge Note", "", Kind.TEXT),
        Device("Priya Shah", "", Kind.PERSON),
        Device("Tom", "", Kind.PERSON),
        Device("Alarm", "hall", Kind.ALARM),
    )
}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, House([], DEVICES.values())).running()


async def converse(home, room, script):
    turns = [line.strip().split(" > ") for line in script.strip().splitlines()]
    replies = [await home.say(said, room) for said, _ in turns]
    wrong = [
        f"{said} > {got}" for (said, right), got in zip(turns, replies, strict=True) if got != right
    ]
    assert not wrong, "\n".join(wrong)


def test_each_command_refers_only_to_what_its_kind_has():
    for kind in KINDS.values():
        assert {one.undo for one in kind.commands.values()} <= {None, *kind.commands}, kind
        assert set(kind.start) <= set(kind.states), kind


async def test_media_players(home):
    await converse(
        home,
        "kitchen",
        """
        stick the telly on > Turned on the Bravia.
        is the television on > Yes. The Bravia is on.
        put the tv volume at 12 > Set the volume of the Bravia to 12%.
        turn the tv up > Set the volume of the Bravia to 17%.
        turn the volume on the telly down by 4 > Set the volume of the Bravia to 13%.
        undo that > Undone.
        the telly is too loud > Set the volume of the Bravia to 12%.
        turn the tv right up > What volume, from 0% to 100%?
        set the volume to 17 on the tv > Set the volume of the Bravia to 17%.
        how loud is the tv > The volume of the Bravia is 17%.
        put the tv on mute > Muted the Bravia.
        is the tv muted > Yes. The Bravia is muted.
        unmute the bravia > Unmuted the Bravia.
        switch the tv over to hdmi one > Switched the Bravia to HDMI 1.
        put iplayer on > Switched the Bravia to iPlayer.
        what input is the tv on > The source of the Bravia is iPlayer.
        change the tv to teletext > Which one: HDMI 1, Chromecast or iPlayer?
        chromecast > Switched the Bravia to Chromecast.
        resume the tv > Resumed the Bravia.
        is the tv paused > No. The Bravia is playing.
        next episode on the tv > Skipped ahead on the Bravia.
        pause the film on the tv > Paused the Bravia.
        turn up the amp > Turned the Amp up.
        mute the amp > The Amp can only turn on, turn off and change its volume.
        change the tv volume > What volume, from 0% to 100%?
        toggle the tv > Turned off the Bravia.
        """,
    )


async def test_words_that_name_nothing_are_for_what_is_playing(home):
    await converse(
        home,
        "snug",
        """
        volume down > Volume 60%.
        play the tv > Resumed the Bravia.
        turn it down > Set the volume of the Bravia to 25%.
        volume eight > Set the volume of the Bravia to 8%.
        speak louder > Volume 70%.
        mute > Muted the Bravia.
        pause > Paused the Bravia.
        resume > Resumed the Bravia.
        """,
    )
    assert await home.say("louder", "kitchen") == "Volume 80%."
    assert await home.say("pause in the snug", "kitchen") == "Paused the Bravia."


async def test_stop_reaches_the_blind_that_was_just_set_moving(home):
    await home.say("open the blinds", "snug")
    home.house.report(DEVICES["Venetians"], State(True, 40, moving=True))
    assert await home.say("stop", "snug") == "Stopped the Venetians."
    assert await home.say("stop", "snug") == ""


async def test_fans(home):
    await converse(
        home,
        "snug",
        """
        put the fan on low > Set the Dyson to 25%.
        turn the fan up > Set the Dyson to 50%.
        speed up the fan > Set the Dyson to 75%.
        set the fan speed to 40 percent > Set the Dyson to 40%.
        is the fan running > Yes. The Dyson is on, at 40%.
        make the fan oscillate > The Dyson is oscillating.
        stop the fan swinging > Stopped the Dyson oscillating.
        is the fan oscillating > No. The Dyson is not oscillating.
        put the dyson fan in sleep mode > Set the Dyson to sleep.
        what mode is the fan in > The preset of the Dyson is sleep.
        reverse the ceiling fan > Set the direction of the Ceiling Fan to reverse.
        set the ceiling fan to 2 > Set the Ceiling Fan to 66%.
        undo > Undone.
        is the ceiling fan on > No. The Ceiling Fan is off.
        turn the ceiling fan on medium > Set the Ceiling Fan to 66%.
        slow the ceiling fan down > Set the Ceiling Fan to 33%.
        turn down the ceiling fan > Set the Ceiling Fan to 33%.
        turn the fan all the way up > Set the Dyson to 100%.
        stop the fan > Turned off the Dyson.
        turn the fan down > The Dyson is off.
        """,
    )


async def test_robots(home):
    await converse(
        home,
        "kitchen",
        """
        is the hoover charging > Yes. The Henry is docked.
        do the hoovering > Started the Henry.
        is the vacuum done yet > No. The Henry is cleaning.
        pause the vacuum > Paused the Henry.
        hoover the loft and the hall > Sent the Henry to clean the loft and hall.
        tell henry to clean in here > Sent the Henry to clean the kitchen.
        send the vacuum back to its dock > Sent the Henry home.
        where's the vacuum > The Henry is on its way to the dock.
        set the vacuum to quiet > Set the Henry to quiet.
        cut the grass > Started the Shaun.
        undo that > Undone.
        is the mower mowing > No. The Shaun is on its way to the dock.
        """,
    )


async def test_a_chore_or_a_question_is_no_command(home):
    for text in ("I need to mow the lawn", "don't start the mower", "the fan on high", "tv up?"):
        steps = home.responder.plan(text, "snug").steps
        assert all(one.missing or one.intent.endswith(".query") for one in steps), text


async def test_the_manuals_example_of_each_kind_is_understood(home, pytestconfig):
    more = [
        Device("Shutters", "snug", Kind.COVER),
        Device("AC", "loft", Kind.CLIMATE),
        Device("Roku", "loft", Kind.MEDIA_PLAYER, options={"source": ("Netflix",)}),
        Device("Front Door", "hall", Kind.LOCK),
        Device("Window", "snug", Kind.CONTACT),
        Device("Reading", "snug", Kind.SCENE),
        Device("Max", "", Kind.PERSON),
    ]
    home.house.take_devices("", [*DEVICES.values(), *more])
    manual = (pytestconfig.rootpath / "docs/reference/commands.md").read_text(encoding="utf-8")
    table = manual.partition("## Kinds of device")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|.*?\|(.*)", table, re.MULTILINE)
    assert {kind for kinds, _ in rows for kind in re.findall(r"\w+", kinds)} == set(Kind)
    for kinds, examples in rows:
        for text in re.findall('"(.*?)"', examples):
            step = home.responder.plan(text, "snug").steps[0]
            assert not step.missing, text
            assert f"`{home.house.find(step.ids)[0].kind}`" in kinds, text


async def test_a_vacuum_with_no_map_starts_only_if_that_will_do(home):
    home.house.take_devices("", [Device("Eufy", "snug", Kind.VACUUM, commands=("start", "dock"))])
    question = "The Eufy can't clean just that room. Shall I start it anyway?"
    await converse(home, "snug", f"vacuum the loft > {question}\nyes > Started the Eufy.")
    assert await home.say("stop the vacuum", "snug") == "Sent the Eufy home."


async def test_heating_and_water(home):
    await converse(
        home,
        "snug",
        """
        set the heating to nineteen and a half > Set the Nest to 19.5 degrees.
        turn the heating up half a degree > Set the Nest to 20 degrees.
        knock the heating down a couple of degrees > Set the Nest to 18 degrees.
        set the thermostat to 20 degrees and a half > Set the Nest to 20.5 degrees.
        drop the heating to 17 > Set the Nest to 17 degrees.
        put the heating on economy > Set the Nest to eco.
        is the heating in eco mode > Yes. The Nest is set to eco.
        switch to away mode > Set the Nest to away.
        undo that > Undone.
        is the nest on away > No. The Nest is set to eco.
        switch the nest to cooling > Set the Nest to cool.
        set the nest fan to high > Set the fan speed of the Nest to high.
        set the hot water to 55 > Set the Boiler to 55 degrees.
        turn the hot water off > Turned off the Boiler.
        set the boiler to 60 > Set the Boiler to 60 degrees, for when you turn it on.
        turn on the hot water > Turned on the Boiler.
        turn the water on > Opened the Main Shutoff.
        is the water off > No. The Main Shutoff is open.
        shut off the water > Closed the Main Shutoff.
        set the humidity to 55 percent > Set the target humidity of the Levoit to 55%.
        turn the humidifier down > Set the target humidity of the Levoit to 50%.
        """,
    )


async def test_covers(home):
    await converse(
        home,
        "snug",
        """
        put the blind up a bit > Set the Venetians to 20%.
        close the shades 70 percent > Set the Venetians to 30%.
        open the blinds three quarters > Set the Venetians to 75%.
        tilt the blinds to 45 > Tilted the Venetians to 45%.
        close the slats > Tilted the Venetians to 0%.
        stop the blinds > Stopped the Venetians.
        blinds down > Closed the Venetians.
        open the loft curtains halfway > The Bay can only open and close.
        open the loft curtains a little > The Bay can only open and close.
        toggle the bay > Opened the Bay.
        lock the bay > The Bay can only open and close.
        """,
    )


async def test_helpers(home):
    await converse(
        home,
        "snug",
        """
        run the bath time script > Started the Bath Time.
        press the router restart button > Pressed the Router Restart.
        set the wash cycle to quick > Set the Wash Cycle to Quick.
        set the wash cycle to 40 > Set the Wash Cycle to 40.
        what's the wash cycle set to > The Wash Cycle is set to 40.
        set the charge limit to 40 > What number, from 6 to 32?
        sixteen > Set the Charge Limit to 16 A.
        increase the charge limit > Set the Charge Limit to 18 A.
        set the fridge note to Back at six > Set the Fridge Note to Back at six.
        turn up the kettle > The Kettle can only turn on and turn off.
        """,
    )


async def test_people(home):
    home.house.report(DEVICES["Tom"], State(values={"place": "School"}))
    await converse(
        home,
        "snug",
        """
        is priya home > Yes. Priya Shah is at home.
        is tom back yet > No. Tom is at School.
        where's tom > Tom is at School.
        who's at home > Priya Shah is at home.
        is everybody home > No. Tom is at School.
        is anyone home > Yes. Priya Shah is at home.
        """,
    )


async def test_the_alarm_panel_is_not_the_alarm_clock(home):
    await home.say("set an alarm for 7 am", "snug")
    await converse(
        home,
        "snug",
        """
        is the alarm armed > No. The Alarm is disarmed.
        set the alarm to night mode > Armed the Alarm, in night mode.
        is the burglar alarm on > Yes. The Alarm is armed, in night mode.
        arm the alarm for home > The Alarm is already armed. To change its mode, disarm it first.
        """,
    )
    for text in ("disarm the alarm", "turn off the kettle and the security system"):
        assert "not allowed" in await home.say(text, "snug")
    assert not home.house.state_of("Alarm").on
    assert "7 AM" in await home.say("what alarms do I have", "snug")
    for text in ("turn off the alarm", "stop the alarm", "turn on the alarm"):
        assert not any(one.ids for one in home.responder.plan(text, "snug").steps)


async def test_new_commands_can_wait_and_can_last_a_while(home):
    await home.say("set the wash cycle to cottons in ten minutes", "snug")
    await home.say("turn the tv down by 10 percent in ten minutes", "snug")
    await home.say("water the lawn for ten minutes", "snug")
    await home.say("mute the tv for ten minutes", "snug")
    await home.say("set the heating to 23 for ten minutes", "snug")
    await home.say("put the fan on high for ten minutes", "snug")
    await home.say("turn the hot water off for ten minutes", "snug")

    def states():
        of = home.house.state_of
        tv = of("Bravia").values
        running = {name for name in ("Sprinklers", "Dyson", "Boiler") if of(name).on}
        return (
            of("Wash Cycle").read("value"),
            tv["volume"],
            tv["muted"],
            of("Nest").degrees,
            running,
        )

    assert states() == (None, 30, True, 23, {"Sprinklers", "Dyson"})
    await asyncio.sleep(601)
    assert states() == ("Cottons", 20, False, 20, {"Boiler"})


def test_keeping_a_thing_from_happening_is_no_command_to_guess_at():
    responder = dry(house=House([], DEVICES.values()), embedder=MiniLM())

    def changes(text):
        steps = responder.plan(text, "snug").steps
        return [one.intent for one in steps if not (one.missing or one.intent.endswith(".query"))]

    assert changes("I'd like the fan stopped") == ["device.off"]
    for text in (
        "stop the TV from turning on",
        "stop the heating coming on",
        "stop the kettle switching off",
        "keep the fan from going on",
        "stop the blinds from closing",
        "prevent the blinds opening",
        "stop the heating going up",
    ):
        assert not changes(text), text
