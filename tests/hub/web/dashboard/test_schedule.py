import asyncio
from datetime import UTC, datetime

import pytest

from tests.hub.web.dashboard.conftest import FRIDAY_NOON, house, reply, shown
from tests.kit.plugin_hub import install
from tests.kit.quiet_hub import paired_satellite


async def add(api, path, **body):
    answer = await api.post(path, json={"room": "kitchen"} | body)
    assert answer.status_code == 201, answer.text
    return f"{path}/{answer.json()['id']}"


async def test_a_timer_from_the_page_is_one_that_speech_knows(api):
    timer = await add(api, "/timers", seconds=600, name="Pasta")
    [listed] = await shown(api, "timers")
    assert listed["ends"] - FRIDAY_NOON.timestamp() == pytest.approx(600, abs=30)

    await api.patch(timer, json={"paused": True, "seconds": 120})
    await asyncio.sleep(300)
    assert "2 minutes" in await reply(api, "how long is left on the pasta timer")

    await reply(api, "cancel the pasta timer")
    assert await shown(api, "timers") == []
    assert (await api.delete(timer)).status_code == 404


@pytest.mark.parametrize(
    ("path", "body"),
    [("timers", {"seconds": 600}), ("appointments", {"kind": "alarm", "when": {"at": "07:00"}})],
)
async def test_the_page_warns_while_a_room_has_no_speaker(api, path, body):
    answer = (await api.post(f"/{path}", json={"room": "kitchen"} | body)).json()
    assert answer["warning"] == "No speaker is connected, so it can't ring until one is."
    async with paired_satellite(await api.hub.pairing.invite("hall")):
        [listed] = await shown(api, path)
        assert listed["warning"].startswith("The kitchen has no speaker connected")
        assert "warning" not in (await api.post(f"/{path}", json={"room": "hall"} | body)).json()


async def test_a_weekly_alarm_keeps_its_hour_when_the_clocks_change(tmp_path):
    async with house(tmp_path) as api:
        await add(api, "/appointments", kind="alarm", when={"at": "07:00", "weekdays": [0, 2]})
    async with house(tmp_path) as api:
        [alarm] = await shown(api, "appointments")
        assert alarm["due"] == datetime(2027, 3, 29, 6, tzinfo=UTC).timestamp()
        assert (alarm["local"], alarm["weekdays"]) == ("2027-03-29T07:00:00", [0, 2])
        assert "7 AM every Monday and Wednesday" in await reply(api, "what alarms do I have")


@pytest.mark.parametrize(
    ("when", "local"),
    [
        ({"at": "00:30"}, "2027-03-27T00:30:00"),
        ({"at": "12:30"}, "2027-03-26T12:30:00"),
        ({"at": "03:00", "day": "2028-02-29"}, "2028-02-29T03:00:00"),
        ({"at": "01:30", "day": "2027-03-28"}, "2027-03-28T02:30:00"),  # which the clocks skip
    ],
)
async def test_a_time_means_what_the_clock_shows(api, when, local):
    await add(api, "/appointments", kind="reminder", words="Call Tom", when=when)
    [reminder] = await shown(api, "appointments")
    assert (reminder["local"], reminder["words"]) == (local, "about: Call Tom")


async def test_new_words_leave_a_repeat_that_only_speech_can_set(api):
    await reply(api, "remind me to pay the rent on the first of every month at 9 am")
    [before] = await shown(api, "appointments")
    await api.patch(f"/appointments/{before['id']}", json={"words": "about the mortgage"})
    assert before["repeat"]
    assert await shown(api, "appointments") == [
        before | dict.fromkeys(["words", "typed"], "about the mortgage")
    ]


async def test_a_delayed_command_can_be_cancelled_but_not_changed(api):
    await reply(api, "turn on the lights in ten minutes")
    [delay] = await shown(api, "appointments")
    path = f"/appointments/{delay['id']}"
    assert (await api.patch(path, json={"when": {"at": "23:00"}})).status_code == 409
    await api.delete(path)
    await asyncio.sleep(700)
    assert not api.hub.house.state_of("Ceiling").on


async def test_a_mistake_is_named_and_sets_nothing(api):
    alarm = {"kind": "alarm", "room": "kitchen", "when": {"at": "07:00"}}
    for path, body, cause in [
        ("/timers", {"room": "kitchin", "seconds": 5}, 'did you mean "kitchen"'),
        ("/timers", {"room": "kitchen", "seconds": 0}, "seconds"),
        ("/appointments", alarm | {"when": {"at": "07:00", "day": "2027-03-26"}}, "gone by"),
        ("/appointments", alarm | {"when": {"at": "07:00", "day": "0001-01-01"}}, "day"),
        ("/appointments", alarm | {"when": {"at": "07:00+02:00"}}, "time zone"),
        ("/appointments", alarm | {"when": {"at": "25:00"}}, "when.at"),
        ("/appointments", alarm | {"kind": "reminder"}, "needs some words"),
    ]:
        answer = await api.post(path, json=body)
        assert answer.status_code == 422
        assert cause in answer.json()["detail"]
    assert await shown(api, "timers") == await shown(api, "appointments") == []


async def test_a_list_is_shared_with_speech_and_an_edit_loses_nothing(api):
    assert (await api.post("/lists", json={"name": "Grocery List"})).json() == {"name": "shopping"}

    async def change(**body):
        return (await api.patch("/lists", json={"name": "shopping"} | body)).status_code

    await change(add="milk")
    await reply(api, "add eggs to the shopping list")
    await change(remove="milk", add="oat  milk")
    assert await change(add="Eggs") == 409
    assert await change(remove="milk") == 404
    assert await shown(api, "lists") == {"shopping": ["oat milk", "eggs"]}

    await api.delete("/lists", params={"name": "shopping"})
    assert await shown(api, "lists") == {}


async def undo(api, removal):
    return await api.post(f"/undo/{removal.headers['Roomtone-Undo']}")


async def test_a_new_time_keeps_the_days_of_a_series(api):
    for words, first in [
        ("remind me to pay the rent on the first of every month at 9 am", "2027-04-01"),
        ("remind me to take the bins out every other Tuesday at 8 pm", "2027-03-30"),
        ("remind me to call Tom on the fifth of May at 9 am", "2027-05-05"),
    ]:
        await reply(api, words)
        [before] = await shown(api, "appointments")
        await api.patch(f"/appointments/{before['id']}", json={"at": "17:45"})
        [after] = await shown(api, "appointments")
        assert (after["local"], after["repeat"]) == (f"{first}T17:45:00", before["repeat"])
        await api.delete(f"/appointments/{before['id']}")

    for weekdays, first in (([0, 2], "2027-04-07"), (list(range(7)), "2027-04-06")):
        when = {"at": "07:00", "day": "2027-04-06", "weekdays": weekdays}
        alarm = await add(api, "/appointments", kind="alarm", when=when)
        [listed] = await shown(api, "appointments")
        assert (listed["local"], listed["weekdays"]) == (f"{first}T07:00:00", weekdays)
        await api.delete(alarm)


async def test_what_is_cancelled_comes_back_once_and_never_happens_late(api):
    await add(api, "/timers", seconds=7200)
    await add(api, "/appointments", kind="alarm", when={"at": "12:20", "weekdays": [4]})
    await reply(api, "turn on the lights in ten minutes")
    [timer], [delay, alarm] = await shown(api, "timers"), await shown(api, "appointments")
    removals = [
        await api.delete(f"/timers/{timer['id']}"),
        await api.delete(f"/appointments/{alarm['id']}"),
        await api.delete(f"/appointments/{delay['id']}"),
    ]
    await asyncio.sleep(1800)
    assert [(await undo(api, one)).status_code for one in removals] == [204, 204, 409]
    assert (await undo(api, removals[0])).status_code == 404
    assert await shown(api, "timers") == [timer]
    assert [one["local"] for one in await shown(api, "appointments")] == ["2027-04-02T12:20:00"]
    assert not api.hub.house.state_of("Ceiling").on
    assert len(await shown(api, "removed")) == 1
    await asyncio.sleep(1800)
    assert await shown(api, "removed") == []


async def test_forgetting_leaves_nothing_to_bring_back(api):
    await reply(api, "remember that the drill is in the shed")
    when = {"at": "18:00"}
    words = "the drill is in the shed"
    await api.delete(await add(api, "/appointments", kind="reminder", words=words, when=when))
    assert await shown(api, "removed")
    assert "forgotten" in await reply(api, "forget what I said about the drill")
    assert await shown(api, "removed") == []


async def test_a_list_keeps_its_name_as_typed_and_speech_finds_it(api):
    for typed, name, spoken in [
        ("Tom's list", "tom's", "toms"),
        ("Café", "café", "cafe"),
        ("To-do", "to do", "to do"),
    ]:
        assert (await api.post("/lists", json={"name": typed})).json() == {"name": name}
        assert (await api.post("/lists", json={"name": spoken})).status_code == 409
        await reply(api, f"add tea to the {spoken} list")
        assert (await shown(api, "lists"))[name] == ["tea"]


async def test_guards_and_the_action_log_see_what_the_forms_do(tmp_path):
    guard = """
        from roomtone import Hook

        class Strict(Hook):
            id = "strict"

            def before_skill(self, action):
                if action.intent in ("alarm.cancel", "list.remove"):
                    return "That stays."
    """
    install(tmp_path, strict=guard)
    async with house(tmp_path) as api:
        timer = await add(api, "/timers", seconds=600, name="Pasta")
        await api.patch(timer, json={"paused": True})
        await api.post(f"/undo/{(await api.delete(timer)).headers['Roomtone-Undo']}")
        alarm = await add(api, "/appointments", kind="alarm", when={"at": "07:00"})
        await api.patch(alarm, json={"at": "07:30"})
        await api.post("/lists", json={"name": "trip"})
        for refusal in (await api.delete(alarm), await api.delete("/lists?name=trip")):
            assert (refusal.status_code, refusal.json()["detail"]) == (409, "That stays.")
        assert len(await shown(api, "appointments")) == 1
        assert "trip" in await shown(api, "lists")

        log = (await api.get("/actions")).json()[::-1]
        done = "timer.set timer.pause timer.cancel undo alarm.set alarm.move list.add"
        assert [one["intent"] for one in log] == [*done.split(), "alarm.cancel", "list.remove"]
        assert [one["refused_by"] for one in log] == [None] * 7 + ["strict"] * 2
        assert log[0]["arguments"] == {"seconds": 600, "name": "pasta"}
        assert (log[0]["room"], log[0]["channel"]) == ("kitchen", "dashboard")
