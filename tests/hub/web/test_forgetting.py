import asyncio

from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.web.forgetting import UNDO_WITHIN_S


async def test_a_fact_is_erased_once_its_time_to_undo_is_over_or_the_hub_stops(house):
    sam, jo = house.tokens.add("sam"), house.tokens.add("jo")
    texts = ["my locker is called zebra", "my boat is called quokka"]
    first, second = [(await house.hub.memory.remember(text, "sam")).fact.id for text in texts]
    await house.chat("what is my locker called", sam)
    path = f"/memory/forget/soon/{first}"
    assert (await house.request("POST", path, jo)).status_code == 404
    assert (await house.request("POST", path, sam)).status_code == 204
    assert (await house.request("DELETE", path, jo)).status_code == 404
    assert [one["id"] for one in await house.get("/memory", sam)] == [second]
    await asyncio.sleep(UNDO_WITHIN_S + 1)
    assert [one.id for one in await house.hub.memory.facts(EVERYONE)] == [second]

    await house.request("POST", f"/memory/forget/soon/{second}")
    await house.stop()
    assert b"zebra" not in house.stored()
    assert b"quokka" not in house.stored()
