from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.devices import Kind, State
from tests.hub.web.dashboard.conftest import house, shown
from tests.hub.web.dashboard.test_rooms import live_socket, update
from tests.kit.every_kind import add_feeder, every_kind

PIN = "4821"


def orders(card):
    if card["on"] is not None:
        yield from (("off", None), ("on", None))
    for control in card["controls"]:
        value = control.get("high") or next(iter(control.get("options") or ["kitchen"]))
        yield control["command"], value if control["takes"] else None


async def test_every_control_of_every_kind_works_and_only_the_pin_opens_a_way_in(tmp_path):
    store_pin(tmp_path / "data", PIN)
    async with house(tmp_path, every_kind()) as api:
        add_feeder(api.hub.house)
        cards = [one for some in (await shown(api, "devices")).values() for one in some]
        assert len(cards) == len(Kind)  # the feeder is there, and the light is with the lights
        guarded = set()
        for card in cards:
            for command, value in orders(card):
                order = {"id": card["id"], "command": command, "value": value}
                turn = (await api.post("/device-commands", json=order)).json()
                for waiting in await shown(api, "approvals"):
                    assert waiting["needs_pin"]
                    guarded.add(f"{card['kind']} {command}")
                    verdict = {"approve": True, "pin": PIN}
                    answer = await api.post(f"/approvals/{waiting['id']}", json=verdict)
                    assert answer.json()["done"], order
                    break
                else:
                    assert turn["outcome"] == "done", (order, turn["reply"])
        opening = {"door open", "door stop", "door set", "door tilt", "lock unlock", "alarm disarm"}
        assert guarded == opening

        for wrong, cause in [
            ({"command": "portion", "value": 500}, "from 5 to 100"),
            ({"command": "unlock"}, "it has dispense, portion"),
        ]:
            answer = await api.post("/device-commands", json={"id": "pets:1"} | wrong)
            assert (answer.status_code, cause in answer.json()["detail"]) == (422, True)


async def test_a_tab_is_sent_only_the_rooms_whose_devices_changed(tmp_path):
    async with house(tmp_path, every_kind()) as api, live_socket(api) as socket:
        home = api.hub.house
        add_feeder(home)
        assert (await update(socket))["devices"]["pantry"][0]["facts"] == ["stock: 500"]
        home.report(*home.find(["pets:1"]), State(reachable=False))
        [(room, [card])] = (await update(socket))["devices"].items()
        assert (room, card["facts"]) == ("pantry", ["away"])
        home.take_devices("pets", [])
        assert (await update(socket))["devices"] == {"pantry": []}
