"""Home Assistant's to-do lists and calendars. tests/peers does the same with the real one."""

import asyncio
import random
from contextlib import suppress
from datetime import date

import pytest

from roomtone_hub.app.lists import sync_lists
from roomtone_hub.connectors.home_assistant.calendar import HomeAssistantCalendar
from roomtone_hub.connectors.home_assistant.todo import ListSync, TodoList
from roomtone_hub.connectors.services import Away
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.skills.calendar.events import CalendarError, Window
from roomtone_hub.skills.lists.merge import Entry
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.store.database import Database
from tests.kit.fake_home_assistant_organiser import CALENDAR, LIST, FakeOrganiser, TodoItems
from tests.kit.text_home import LONDON, Home

GOODS = ["milk", "eggs", "tea", "rice", "jam"]


class FlakyTwin(TodoItems):
    """With `calls_left`, the round stops at a call: before it takes effect, or after."""

    entity = LIST

    def __init__(self, chance):
        super().__init__()
        self._chance, self.calls_left = chance, None

    async def entries(self):
        return self._call(lambda: [Entry(*one) for one in self.open().items()])

    async def add(self, item):
        self._call(lambda: TodoItems.add(self, item))

    async def tick_off(self, uid):
        self._call(lambda: self.update(uid, "completed"))

    def _call(self, work):
        if self.calls_left == 0:
            if self._chance.random() < 0.5:
                work()
            raise Away("cut off")
        self.calls_left = self.calls_left and self.calls_left - 1
        return work()


async def edit_both_sides(store, twin, chance):
    """Return what is then wanted: all that either side added, and what neither took off."""
    before = set(store.lists.get("shopping", ()))
    added_here, added_there = set(), set()
    for _ in range(chance.randint(1, 6)):
        item, here = chance.choice(GOODS), store.lists.get("shopping", ())
        uid = next((uid for uid, text in twin.open().items() if text == item), None)
        if chance.random() < 0.5:
            kept = [one for one in here if one != item] if item in here else [*here, item]
            await store.write("shopping", tuple(kept))
            added_here = added_here - {item} if item in here else added_here | {item}
        elif uid:
            renamed = f"{item} {chance.random()}" if chance.random() < 0.3 else None
            twin.update(uid, None if renamed else "completed", renamed)
            added_there = added_there - {item} | ({renamed} - {None})
        else:
            TodoItems.add(twin, item)
            added_there.add(item)
    untouched = before & set(store.lists.get("shopping", ())) & set(twin.open().values())
    return untouched | added_here | added_there


@pytest.mark.parametrize("seed", range(3))
async def test_edits_on_both_sides_outlast_outages_and_restarts(seed, tmp_path):
    chance = random.Random(seed)
    twin = FlakyTwin(chance)

    async def restarted():
        store = ListStore(database)
        await store.load()
        return store, ListSync(store, "shopping", twin)

    async with Database.open(tmp_path / "hub.db") as database:
        store, sync = await restarted()
        for _ in range(40):
            wanted = await edit_both_sides(store, twin, chance)
            for _ in range(chance.randint(0, 3)):
                store, sync = await restarted()
                twin.calls_left = chance.randint(0, 3)
                with suppress(Away):
                    await sync.sync()
            twin.calls_left = None
            await sync.sync()
            assert not await sync.sync()
            assert sorted(store.lists.get("shopping", ())) == sorted(wanted)
            assert sorted(twin.open().values()) == sorted(wanted)


async def test_the_shopping_list_is_on_the_phone(tmp_path):
    home = Home(tmp_path, home_assistant={"lists": {"Grocery List": LIST}})
    async with FakeOrganiser() as server, home.running():
        Connection(tmp_path, HOME_ASSISTANT).save_login(server.login)
        await home.say("add milk and tea to the shopping list")
        server.todo.add("Milk")
        server.todo.add("Crème fraîche")
        sync_lists(home.services, home.health)
        await asyncio.sleep(1)
        assert [*server.todo.open().values()] == ["Milk", "Crème fraîche", "tea"]
        await home.say("take milk off the shopping list")
        await asyncio.sleep(1)
        assert server.todo.items["uid-0"] == ("Milk", "completed")

        await server.set(LIST, "unknown")  # as while it starts
        await asyncio.sleep(30)
        assert "tea and Crème fraîche" in await home.say("what's on the shopping list")
        assert not home.health.statuses()[-1].ok
        assert "can't reach its copy" in await home.say("what's on the shopping list")
        await server.set(LIST, "2")
        server.todo.update("uid-2", "completed")
        await asyncio.sleep(30)
        assert home.services.lists.lists["shopping"] == ("Crème fraîche",)
        assert home.health.statuses()[-1].ok
        assert "can't reach" not in await home.say("what's on the shopping list")


async def test_a_list_that_cannot_be_kept_in_step_says_why():
    async with FakeOrganiser() as server:
        server.add("todo.fixed", "0", supported_features=0)
        troubles = {
            "cannot add": TodoList(server.login, "todo.fixed"),
            "HTTP 404": TodoList(server.login, "todo.nothing"),
            "token": TodoList(server.login.model_copy(update={"secret": "old"}), LIST),
            "not connected": TodoList(None, LIST),
        }
        for words, twin in troubles.items():
            with pytest.raises(Away, match=words):
                await twin.entries()


async def test_one_of_a_calendars_series_is_moved_with_its_details():
    def raw(summary, start, end, **more):
        keys = ("description", "location", "uid", "recurrence_id", "rrule", "status")
        return {"summary": summary, "start": start, "end": end} | dict.fromkeys(keys) | more

    async with FakeOrganiser() as server:
        four, five = ({"dateTime": f"2027-03-11T{hour}:00:00+01:00"} for hour in (17, 18))
        server.events = [
            raw("Piano", four, five, uid="p", recurrence_id="20270311T170000", location="Hall"),
            raw("Wales", {"date": "2027-03-13"}, {"date": "2027-03-16"}, uid="w"),
        ]
        calendar = HomeAssistantCalendar(server.login, CALENDAR, LONDON)
        piano, wales = (await calendar.read(Window(date(2027, 3, 1), date(2027, 4, 1)), "")).events
        assert wales.times(LONDON) == (date(2027, 3, 13), date(2027, 3, 16))
        await calendar.write(piano, piano._replace(start=piano.end, end=piano.end + 1800))
        times = {"dtstart": "2027-03-11T17:00:00+00:00", "dtend": "2027-03-11T17:30:00+00:00"}
        assert server.commands == [
            {"type": "calendar/event/update", "entity_id": CALENDAR, "uid": "p"}
            | {"recurrence_id": "20270311T170000"}
            | {"event": {"summary": "Piano", "location": "Hall", **times}}
        ]
        assert piano.place == "Hall"
        await calendar.write(None, piano._replace(rule="FREQ=WEEKLY"))
        assert server.commands[-1]["event"]["rrule"] == "FREQ=WEEKLY"
        server.events[1]["summary"] = "Devon"
        with pytest.raises(CalendarError, match="changed"):
            await calendar.write(wales, None)
