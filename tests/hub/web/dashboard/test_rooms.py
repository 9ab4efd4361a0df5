import asyncio
import json
from itertools import pairwise

from websockets.asyncio.client import connect

from roomtone_hub.store import traces
from roomtone_hub.web.dashboard.rooms import RoomViews
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.wifi import strongest_dbm
from tests.hub.web.dashboard.conftest import house, reply, room, shown
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS
from tests.kit.rooms import OwnRoom, until


def live_socket(api):
    address = str(api.base_url.join("house/live").copy_with(scheme="ws"))
    token = {"Authorization": api.headers["Authorization"]}
    return connect(address, additional_headers=token, proxy=None, open_timeout=None)


async def update(socket):
    await socket.send("")
    return json.loads(await socket.recv())


async def test_a_tab_gets_only_what_has_changed(api):
    await reply(api, "set a timer for ten minutes")
    await reply(api, "wake me at seven every day")
    api.hub.readings.report("study", "probe", "temperature", 20)
    async with live_socket(api) as socket:
        assert (await update(socket)).keys() == (await api.get("/house")).json().keys()
        assert (await update(socket)).keys() == {"now"}
        api.hub.readings.report("study", "probe", "temperature", 21)
        assert (await update(socket)).keys() == {"now", "rooms"}


async def test_the_hub_does_nothing_for_a_tab_that_has_stalled_or_gone(api, monkeypatch):
    looks, rooms_now = [], RoomViews.now
    monkeypatch.setattr(RoomViews, "now", lambda *given: looks.append(1) or rooms_now(*given))
    async with live_socket(api) as socket:
        await update(socket)
        for degrees in range(10):
            api.hub.readings.report("study", "probe", "temperature", degrees)
            await asyncio.sleep(1)
        assert len(looks) == 1
        assert (await update(socket))["rooms"][1]["climate"]["temperature"]["value"] == 9
        await socket.send("")
    await asyncio.sleep(1)
    looks.clear()
    await asyncio.sleep(60)
    assert not looks


async def test_a_room_shows_its_turn_and_its_satellites_signal(api):
    kitchen = OwnRoom(Identity.from_invitation(await api.hub.pairing.invite("kitchen")))
    states = []

    async def watch():
        async with live_socket(api) as socket:
            while True:
                states.extend(one["state"] for one in (await update(socket)).get("rooms", [])[:1])

    async with asyncio.TaskGroup() as tasks:
        running = [tasks.create_task(kitchen.run()), tasks.create_task(watch())]
        await until(lambda: states[-1:] == ["idle"])
        for dbm in (-60, -70, -72):
            kitchen.core.set_signal(dbm)
        await asyncio.sleep(2)
        await kitchen.say("what time is it")
        await kitchen.heard()
        assert [one for one in states if one != "thinking"][-3:] == [
            "listening",
            "speaking",
            "idle",
        ]
        assert (await shown(api, "satellites"))[0]["signal_dbm"] == -70

        await api.post("/volume", json={"room": "kitchen", "percent": 30})
        await api.post("/volume", json={"room": "kitchen", "muted": True})
        assert (await room(api, "kitchen"))["volume"] == {"percent": 30, "muted": True}
        for task in running:
            task.cancel()
    assert (await api.post("/volume", json={"room": "study", "percent": 30})).status_code == 409


def test_linux_gives_the_level_of_an_interface_that_has_joined():
    heading = (
        "Inter-| sta-|   Quality        |   Discarded packets               | Missed | WE\n"
        " face | tus | link level noise |  nwid  crypt   frag  retry   misc | beacon | 22\n"
    )
    joined = " wlan0: 0000   54.  -56.  -256        0      0      0      3      0        0\n"
    idle = " wlan1: 0000    0  -256  -256        0      0      0      0      0        0\n"
    assert strongest_dbm(heading + idle + joined) == -56
    assert strongest_dbm(heading + idle) is strongest_dbm(heading) is None


async def test_a_press_on_a_guarded_light_waits_and_no_yes_in_the_room_answers_it(tmp_path):
    guarded = 'device = [{ name = "Lamp", confirm = true }]'
    async with house(tmp_path, EMPTY_HOUSE + LIGHTS + guarded) as api:
        [lamp] = (await room(api, "study"))["lights"]
        turn = (await api.post("/lights", json={"id": lamp["id"], "percent": 40})).json()
        await reply(api, "yes", "study")
        assert turn["outcome"] == "asked"
        assert not api.hub.house.state_of("Lamp").on

        [waiting] = await shown(api, "approvals")
        await api.post(f"/approvals/{waiting['id']}", json={"approve": True})
        assert (await room(api, "study"))["lights"] == [lamp | {"on": True, "percent": 40}]


async def test_only_a_light_can_be_switched_as_one(tmp_path):
    door = 'virtual_device = [{ name = "Door", room = "hall", kind = "lock", may_open = true }]'
    async with house(tmp_path, EMPTY_HOUSE + door) as api:
        assert (await api.post("/lights", json={"id": "hall/Door"})).status_code == 404


async def test_plots_are_in_the_houses_units_with_gaps_and_the_latest_readings(tmp_path):
    async with house(tmp_path, EMPTY_HOUSE + 'units = "imperial"') as api:
        api.hub.readings.report("attic", "probe", "temperature", 10)
        await asyncio.sleep(3600)
        assert (await room(api, "attic"))["climate"]["temperature"]["stale"]
        api.hub.readings.report("attic", "probe", "temperature", 20)
        now = {"value": 68, "unit": "°F", "stale": False}
        assert (await room(api, "attic"))["climate"] == {"temperature": now}

        day = (await api.get("/plots/temperature")).json()
        [(first, *early), (last, *late)] = day["rooms"]["attic"]
        assert (day["unit"], early, late, last - first) == ("°F", [50] * 3, [68] * 3, 3600)
        for period in ("month", "year"):
            query = {"period": period, "room": "Attic"}
            [point] = (await api.get("/plots/temperature", params=query)).json()["rooms"]["attic"]
            assert point[1:3] == [50, 68]


async def test_turns_are_found_in_either_case_of_any_alphabet(api):
    for words in ("Ring ÉMILE", "ring Emma"):
        api.hub.traces.add_soon(traces.Trace(api.hub.now(), "study", "typed", words))
    found = (await api.get("/turns/search", params={"words": "émile RING"})).json()
    assert [one["text"] for one in found["turns"]] == ["Ring ÉMILE"]


async def test_paging_finds_each_turn_once_however_far_apart(api, monkeypatch):
    monkeypatch.setattr(traces, "SEARCHED_AT_ONCE", 7)
    for number in range(40):
        words = f"100% Rare {number}" if number % 13 == 0 else f"1000 common {number}"
        room = ("study", "kitchen")[number % 2]
        api.hub.traces.add_soon(traces.Trace(api.hub.now(), room, "typed", words))

    async def found(**query):
        pages = [(await api.get("/turns/search", params=query)).json()]
        while before := pages[-1]["before"]:
            pages.append((await api.get("/turns/search", params=query | {"before": before})).json())
        return [int(turn["text"].split()[-1]) for page in pages for turn in page["turns"]]

    everything = await found(limit=3)
    assert len(everything) == 40
    assert all(newer > older for newer, older in pairwise(everything))
    assert await found(words="rare") == await found(words="0%") == [39, 26, 13, 0]
    assert await found(words="RARE 3", room="kitchen", limit=1) == [39, 13]
    assert await found(words="_") == await found(outcome="done") == []
