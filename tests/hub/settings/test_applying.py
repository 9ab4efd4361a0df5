"""Changing a hub while it runs."""

import asyncio
import socket
import threading
import weakref
from contextlib import aclosing

import psutil
import pytest

from benchmarks.scratch_house import free_port
from roomtone_hub.actions.pin import PinFile, store_pin
from roomtone_hub.app.supervisor import TIDY_UP_AFTER_S, WAIT_FOR_TURNS_S
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.tasks import Tasks
from roomtone_satellite.linux.identity import Identity
from tests.hub.connectors.calendars.test_ics import in_this_process  # noqa: F401
from tests.kit.music_home import Speaker, write_tone
from tests.kit.plugin_hub import Site
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS
from tests.kit.rooms import OwnRoom, StockRoom, clock
from tests.kit.supervised import supervised, until

PIN = "4821"
GUARDED = """
virtual_device = [{ name = "Relay", room = "hall", kind = "switch" }]
device = [{ name = "Relay", door = true }]
person = [{ name = "Mia", child = true }]
calendar = [{ name = "Diary", person = "Mia", url = "diary.ics" }]
"""


@pytest.fixture
def house(tmp_path):
    return supervised(tmp_path, "# Ours.\n" + EMPTY_HOUSE + LIGHTS)


async def edit(house, key, value, pin="", **was):
    body = {"edits": [{"key": key, "value": value, **was}], "pin": pin}
    return await house.api.patch("/settings", json=body)


async def reply(house, text):
    return (await house.api.post("/ask", json={"text": text, "room": "kitchen"})).json()["reply"]


async def news(house):
    return (await house.api.get("/house")).json()["settings"]


async def test_a_change_applies_at_once_and_what_was_going_on_carries_on(house):
    await reply(house, "set a timer for an hour")
    await reply(house, "turn on the lamp")
    await house.api.post("/lists", json={"name": "trip"})
    deleted = await house.api.delete("/lists", params={"name": "trip"})
    link, original = house.hub.sign_in_link(), house.settings.file.read_bytes()

    alias = {"alias": "glow worm", "room": "study", "device": "Lamp"}
    added = (await house.api.post("/settings/aliases", json=alias)).json()

    assert house.hub.house.state_of("Lamp").on
    await reply(house, "turn off the glow worm")
    assert not house.hub.house.state_of("Lamp").on
    assert len((await house.api.get("/house")).json()["timers"]) == 1
    await house.api.post(f"/undo/{deleted.headers['Roomtone-Undo']}")
    assert "trip" in house.hub.lists.lists
    address, _, code = link.partition("#")
    origin = {"Origin": address.removesuffix("/sign-in")}
    assert (await house.api.post(address, json={"code": code}, headers=origin)).is_success

    assert (await house.api.post("/settings/undo", json={"id": added["id"]})).is_success
    assert house.settings.file.read_bytes() == original
    assert (await house.api.post("/settings/undo", json={"id": added["id"]})).status_code == 409


async def test_satellites_come_straight_back_and_a_timer_rings_once(tmp_path):
    kitchen = StockRoom()
    await kitchen.switch_on()
    text = EMPTY_HOUSE.replace('1", port = 0', f'1", port = {free_port()}')
    text += f'satellite = [{{ room = "kitchen", uri = "tcp://127.0.0.1:{kitchen.port}" }}]'
    async with aclosing(Tasks()) as rooms, supervised(tmp_path, text) as house:
        hall = OwnRoom(Identity.from_invitation(await house.hub.pairing.invite("hall")))
        rooms.start(kitchen.run())
        rooms.start(hall.run())
        await until(lambda: len(house.hub.switchboard.links()) == 2)
        await reply(house, "set a timer for 30 seconds")
        set_at = clock()

        await edit(house, "units", "imperial")
        changed_at = clock()
        await until(lambda: len(house.hub.switchboard.links()) == 2)
        assert clock() - changed_at < 3
        await until(house.hub.switchboard.rings)
        assert (round(clock() - set_at), len(house.hub.switchboard.rings())) == (30, 1)
    kitchen.switch_off()


async def test_a_change_waits_for_an_alarm_that_is_sounding(house):
    async with aclosing(Tasks()) as tasks:
        kitchen = OwnRoom(Identity.from_invitation(await house.hub.pairing.invite("kitchen")))
        tasks.start(kitchen.run())
        await until(house.hub.switchboard.links)
        await reply(house, "wake me in one minute")
        await until(house.hub.switchboard.rings)
        change = tasks.start(edit(house, "units", "imperial"))
        await asyncio.sleep(3 * WAIT_FOR_TURNS_S)
        [ring] = (await house.api.get("/house")).json()["rings"]
        await house.api.post(f"/rings/{ring['id']}/stop")
        assert (await change).is_success


async def test_music_goes_on_where_it_was_once_its_speaker_is_back(tmp_path):
    write_tone(tmp_path / "music/song.mp3", 400, 60, title="Long Song")
    async with supervised(tmp_path, EMPTY_HOUSE + LIGHTS + 'music.folder = "music"') as house:
        await house.hub.music.folder.scanned.wait()
        async with house.hub.switchboard.playback.connected("kitchen", Speaker(), lambda: 1):
            await reply(house, "play long song")
            await reply(house, "stop the music in ten minutes")
            await asyncio.sleep(20)
            was_at = house.hub.music.session_in("kitchen").progress().position_s
            await edit(house, "units", "imperial")
        await edit(house, "units", "metric")  # the speaker has not come back yet

        speaker = Speaker()
        async with house.hub.switchboard.playback.connected("kitchen", speaker, lambda: 1):
            await until(lambda: speaker.pitch == 400)
            session = house.hub.music.session_in("kitchen")
            assert 19 < was_at <= session.progress().position_s < was_at + 2
            assert 570 < session.sleep_in_s <= 600 - 20


async def test_a_mistake_is_refused_with_its_cure_and_the_hub_is_not_disturbed(house):
    hub, original = house.hub, house.settings.file.read_bytes()
    for key, value, said in [
        ("timezone", "Europe/Pariss", 'did you mean "Europe/Paris"?'),
        ("language", "xx", "is not the code of a language"),
        ("music.folder", "nowhere", "cannot read a folder"),
        ("room", {"name": ""}, "name: a name must be 1 to 60"),
        ("routine", {"say": "night", "do": "wibble the wobble"}, "wibble the wobble"),
        ("routine", {"when": "sunset", "do": "turn on the lamp"}, "[weather]"),
        ("routine", {"do": "turn on the lamp"}, "say: is missing"),
        ("room", {"name": "den", "aliases": ["Study"]}, "both the study and the den"),
        ("room", {"name": "?!"}, "cannot be said"),
        ("virtual_light", {"name": "Lámp", "room": "study"}, "The study has a “"),
        ("person", {"name": "Household"}, "stands for everyone"),
        ("calendar", {"name": "Work", "url": "work.ics"}, "https or webcal"),
        ("plugins.folder", ".", "only in the config file"),
    ]:
        response = await edit(house, key, value)
        assert (response.status_code, said in response.json()["detail"]) == (422, True), (
            response.text
        )
    assert (house.hub, house.settings.file.read_bytes()) == (hub, original)


async def test_only_a_new_clash_is_refused_and_before_the_hub_is_disturbed(tmp_path):
    more = """room = [{ name = "den", aliases = ["study"] }]
        routine = [{ say = "good night", do = "turn on the lamp" }]"""
    async with supervised(tmp_path, EMPTY_HOUSE + LIGHTS + more) as house:
        hub, routine = house.hub, {"say": "Good night!", "do": "turn off the lamp"}
        assert "starts an earlier routine" in (await edit(house, "routine", routine)).text
        await house.api.put("/settings/pin", json={"new": "4821"})
        assert "door PIN" in (await edit(house, "music.folder", "code 4821")).text
        assert house.hub is hub
        assert (await edit(house, "routine", routine | {"room": "study"})).is_success


async def test_a_town_is_looked_up_as_it_is_entered(tmp_path):
    leeds = {"name": "Leeds", "country": "England", "latitude": 54, "longitude": -2}
    site = Site(places=lambda query: {"results": [leeds] * (query["name"] == "Leeds")})
    async with site.running():
        weather = f'weather = {{ place = "York", geocoding_url = "{site.url}/places" }}'
        async with supervised(tmp_path, EMPTY_HOUSE + weather) as house:
            assert "knows no “Leedz”" in (await edit(house, "weather.place", "Leedz")).text
            saved = await edit(house, "weather.place", "Leeds")
            assert saved.json()["notes"] == ["That is Leeds, England."]
            site.pages.clear()
            saved = await edit(house, "weather.place", "Hull")
            assert "not checked" in saved.json()["notes"][0]


async def test_a_change_with_which_no_hub_starts_is_put_back(house):
    original = house.settings.file.read_bytes()
    response = await edit(house, "routine", {"say": "stop", "do": "turn on the lamp"})
    assert response.json()["detail"] == 'say: "stop" cannot start a routine; choose other words.'
    assert house.settings.file.read_bytes() == original
    await reply(house, "turn on the lamp")
    assert house.hub.house.state_of("Lamp").on


async def test_an_edit_by_hand_is_followed_and_a_bad_one_is_only_reported(house, caplog):
    file, good = house.settings.file, house.settings.file.read_text()
    file.write_text(good + '[[calendar]]\nname = "Work"\nurl = https://127.0.0.1/s3cret\n')
    await until(lambda: house.settings.problem)
    assert "line 12" in (await news(house))["problem"]
    refusal = await edit(house, "units", "imperial")
    assert refusal.status_code == 409
    health = await house.api.get("/health")
    assert not health.json()["ok"]
    assert "s3cret" not in health.text + refusal.text + caplog.text

    file.write_text(good + 'units = "feet"\nmqtt.host = "mqtt://ann:s3cret@127.0.0.1"\n')
    await until(lambda: "not a host name" in house.settings.problem)
    assert house.settings.problem.count(str(file)) == 1
    assert "s3cret" not in caplog.text

    file.write_text("")
    await until(lambda: "gone or empty" in house.settings.problem)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        file.write_text(good.replace("{ port = 0 }", f"{{ port = {taken.getsockname()[1]} }}"))
        await until(lambda: "Cannot listen" in house.settings.problem)
    house.api.base_url = f"http://127.0.0.1:{house.hub.http_port}/api"

    file.write_bytes(("\ufeff" + good + 'units = "imperial"\n').replace("\n", "\r\n").encode())
    await until(lambda: house.settings.config.units == "imperial")
    assert (house.hub.config.units, (await news(house))["problem"]) == ("imperial", "")
    by_hand = file.read_bytes()
    await edit(house, "units", "metric")
    assert file.read_bytes() == by_hand.replace(b"imperial", b"metric")


async def test_another_file_that_is_broken_meanwhile_does_not_stop_the_hub(house, tmp_path):
    hub = house.hub
    (tmp_path / "data/connections").mkdir()
    (tmp_path / "data/connections/hue.json").write_text("{")
    await until(lambda: "hue.json is damaged" in house.settings.problem)
    assert "hue.json is damaged" in (await edit(house, "units", "imperial")).text
    assert house.hub is hub
    assert "hue" in (await house.api.get("/settings")).json()["connections"]
    assert (await house.api.delete("/settings/connections/hue")).is_success


async def test_an_edit_by_hand_during_a_change_is_not_overwritten(house, monkeypatch):
    file, prepare = house.settings.file, house.prepare
    by_hand = file.read_text() + "# A second thought.\n"

    async def slowly(*arguments):
        file.write_text(by_hand)
        await prepare(*arguments)

    monkeypatch.setattr(house, "prepare", slowly)
    assert (await edit(house, "units", "imperial")).status_code == 409
    assert (file.read_text(), house.hub.config.units) == (by_hand, "metric")


@pytest.mark.usefixtures("in_this_process")
async def test_lifting_a_guard_needs_the_present_pin(tmp_path):
    async with supervised(tmp_path, EMPTY_HOUSE + GUARDED) as house:
        pin_file = PinFile(tmp_path / "data")
        assert (await house.api.put("/settings/pin", json={"new": "12"})).status_code == 422
        assert (await house.api.put("/settings/pin", json={"new": PIN})).is_success
        door, mia = {"name": "Relay", "door": True}, {"name": "Mia", "child": True}
        diary = {"name": "Diary", "person": "Mia", "url": "a file"}
        (tmp_path / "diary.ics").write_text("BEGIN:VCALENDAR\nEND:VCALENDAR\n")
        for key, value, was in [
            ("device", None, door),
            ("device", {"door": False}, door),
            ("device", {"name": "Other"}, door),
            ("device", {"name": "Relay", "may_open": True}, None),
            ("device", {"name": "A script that is away", "door": False}, None),
            ("person", {"child": None}, mia),
            ("person", None, mia),
            ("room", {"name": "hall", "drop_in": True}, None),
            ("https", {}, None),
            ("contact", {"name": "Eve", "address": "eve@example.org"}, None),
            ("calendar", {"person": None}, diary),
        ]:
            assert (await edit(house, key, value, was=was)).status_code == 428, (key, value)
        for new in (None, "9999"):
            assert (await house.api.put("/settings/pin", json={"new": new})).status_code == 428
        (setting,) = (await house.api.get("/settings")).json()["changes"]
        assert (
            await house.api.post("/settings/undo", json={"id": setting["id"]})
        ).status_code == 428
        spoken = await edit(house, "routine", {"say": "hi", "do": f"announce it is {PIN}"})
        assert "has the door PIN" in spoken.text

        assert (await edit(house, "person", None, "1111", was=mia)).status_code == 403
        assert (await edit(house, "person", None, PIN, was=mia)).is_success
        assert not house.hub.config.person

        for wrong in ("1111", "2222", "3333", PIN):
            refusal = await house.api.put("/settings/pin", json={"new": None, "pin": wrong})
        assert "Too many wrong PINs" in refusal.text
        store_pin(tmp_path / "data", PIN)
        pin_file.update(pin_file.read(), PIN, is_exposed=True)
        refusal = await house.api.put("/settings/pin", json={"new": "9999", "pin": PIN})
        assert "may have been guessed" in refusal.text


async def test_only_the_owner_may_see_or_change_them(house):
    token = PersonTokens(house.hub.config.data_dir).add("sam")
    paths = (await house.api.get("/openapi.json")).json()["paths"]
    calls = [(verb, at) for at in paths if at.startswith("/api/settings") for verb in paths[at]]
    assert len(calls) > 10
    for headers in ({"Authorization": f"Bearer {token}"}, {"Roomtone-Channel": "mcp"}):
        for verb, path in calls:
            response = await house.api.request(verb, path.removeprefix("/api"), headers=headers)
            assert response.status_code == 403


async def test_changes_leave_nothing_behind(house, caplog):
    async def after_a_change(units):
        parts = [weakref.ref(one) for one in (house.hub.house, house.hub.responder)]
        assert (await edit(house, "units", units)).is_success
        await reply(house, "set a timer for a second and turn on the lamp")
        await reply(house, "cancel all timers")
        await asyncio.sleep(2 * TIDY_UP_AFTER_S)
        assert [one() for one in parts] == [None, None]
        ours = [one for one in threading.enumerate() if not one.name.startswith("asyncio")]
        return len(asyncio.all_tasks()), psutil.Process().num_fds(), ours

    tasks, files, threads = await after_a_change("imperial")
    await after_a_change("metric")
    *counts, later = await after_a_change("imperial")
    assert counts == [tasks, files]
    assert "destroyed" not in caplog.text  # as a task is that nothing stopped
    await until(lambda: sum(one.is_alive() for one in later) <= len(threads))
