"""Run inside a network namespace: the hub shares a list and a calendar with Home Assistant."""

import asyncio
import socket
import sys
from datetime import date, timedelta
from pathlib import Path

from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection, Login
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, quiet_hub
from tests.peers.home_assistant import URL, HomeAssistant, eventually, start

LIST, CALENDAR = "todo.errands", "calendar.family"
HOUSE = f"""{EMPTY_HOUSE}{LIGHTS}
home_assistant.lists.shopping = "{LIST}"
calendar = [{{ name = "Family", entity = "{CALENDAR}" }}]
"""


def set_up(home_assistant, handler, answers, entity):
    flows = "/api/config/config_entries/flow"
    flow = home_assistant.post(flows, json={"handler": handler})["flow_id"]
    home_assistant.post(f"{flows}/{flow}", json=answers)
    eventually(lambda: home_assistant.get(f"/api/states/{entity}"))


async def say(hub, text):
    reply = (await hub.responder.ask(text, "kitchen")).reply
    print(f"{text} -> {reply}")
    return reply


async def share_a_list(folder, admin):
    async def on_the_phone(service, **data):
        target = {"entity_id": LIST}
        await admin.call("call_service", domain="todo", service=service, service_data=data | target)

    async def until_both_have(hub, *wanted):
        async with asyncio.timeout(60):
            while True:
                items = (await admin.call("todo/item/list", entity_id=LIST))["items"]
                there = sorted(one["summary"] for one in items if one["status"] == "needs_action")
                if there == sorted(hub.lists.lists.get("shopping", ())) == sorted(wanted):
                    return
                await asyncio.sleep(0.2)

    await on_the_phone("add_item", item="tea")
    async with quiet_hub(folder, HOUSE) as hub:
        await say(hub, "add milk and eggs to the shopping list")
        await until_both_have(hub, "tea", "milk", "eggs")
    async with quiet_hub(folder) as hub:  # it is out of touch
        await say(hub, "take tea off the shopping list")
        await say(hub, "add rice to the shopping list")
    await on_the_phone("update_item", item="eggs", status="completed")
    await on_the_phone("update_item", item="milk", rename="oat milk")
    async with quiet_hub(folder, HOUSE) as hub:
        await until_both_have(hub, "oat milk", "rice")


async def share_a_calendar(folder, admin, home_assistant):
    first = date.today() + timedelta(2)
    times = {"dtstart": f"{first}T16:00:00", "dtend": f"{first}T17:00:00"}
    series = {"summary": "Piano", "location": "Hall", "rrule": "FREQ=WEEKLY;COUNT=3", **times}
    await admin.call("calendar/event/create", entity_id=CALENDAR, event=series)
    days = [first + timedelta(ahead) for ahead in (0, 1, 7, 14)]
    async with quiet_hub(folder, HOUSE) as hub:
        async with asyncio.timeout(30):  # it starts with the copy from before the event was made
            while True:
                if "Piano" in await say(hub, "when is my next appointment"):
                    break
                await asyncio.sleep(0.2)
        for request in (
            "move piano to 5 pm",
            f"cancel piano on {days[2]:%B %d}",
            f"add vet to the calendar on {days[1]:%B %d} at 9 am",
        ):
            assert "Shall I" in (reply := await say(hub, request)), (request, reply)
            assert "n't" not in await say(hub, "yes")
    path = f"/api/calendars/{CALENDAR}?start={date.today()}T00:00&end={first + timedelta(30)}T00:00"
    found = home_assistant.get(path).json()
    assert [(it["start"]["dateTime"][:13], it["summary"], it["location"]) for it in found] == [
        (f"{days[0]}T17", "Piano", "Hall"),
        (f"{days[1]}T09", "Vet", None),
        (f"{days[3]}T16", "Piano", "Hall"),
    ], found


async def scenario(folder, home_assistant):
    login = Login(address=URL, secret=home_assistant.http.headers["Authorization"].split()[1])
    Connection(folder / "data", HOME_ASSISTANT).save_login(login)
    async with Socket.open(login) as admin:
        await share_a_list(folder, admin)
        await share_a_calendar(folder, admin, home_assistant)


def main(hass, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    (folder / "configuration.yaml").write_text("homeassistant:\n  time_zone: Europe/London\n")
    start(folder / "hass.log", hass, "--config", folder, "--skip-pip")
    home_assistant = HomeAssistant()
    home_assistant.sign_up()
    set_up(home_assistant, "local_todo", {"todo_list_name": "Errands"}, LIST)
    set_up(home_assistant, "local_calendar", {"calendar_name": "Family"}, CALENDAR)
    asyncio.run(scenario(folder, home_assistant))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
