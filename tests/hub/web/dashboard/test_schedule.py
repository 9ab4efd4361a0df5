import asyncio
from datetime import UTC, datetime

import pytest

from tests.hub.web.dashboard.conftest import FRIDAY_NOON, house, reply, shown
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
    assert (reminder["local"], reminder["words"]) == (local, "to Call Tom")


async def test_new_words_leave_a_repeat_that_only_speech_can_set(api):
    await reply(api, "remind me to pay the rent on the first of every month at 9 am")
    [before] = await shown(api, "appointments")
    await api.patch(f"/appointments/{before['id']}", json={"words": "about the mortgage"})
    assert before["repeat"]
    assert await shown(api, "appointments") == [before | {"words": "about the mortgage"}]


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
