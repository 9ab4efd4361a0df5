import asyncio

import pytest

from tests.hub.web.dashboard.conftest import house, reply, shown
from tests.kit.music_fixtures import music_folder  # noqa: F401
from tests.kit.music_home import Speaker
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS


async def test_the_queue_is_shown_and_changed_by_steps(tmp_path, music_folder):  # noqa: F811
    config = f"{EMPTY_HOUSE}{LIGHTS}\n[music]\nfolder = '{music_folder}'\n"
    async with (
        house(tmp_path, config) as api,
        api.hub.switchboard.playback.connected("kitchen", Speaker(), lambda: 1),
    ):

        async def do(action, **fields):
            return await api.post("/queue", json={"room": "kitchen", "action": action, **fields})

        async def titles():
            queue = (await api.get("/queue", params={"room": "kitchen"})).json()
            return [one["title"] for one in (queue, *queue["upcoming"])]

        assert (await api.get("/queue", params={"room": "kitchen"})).status_code == 404
        assert (await do("clear")).status_code == 409
        await api.hub.music.folder.scanned.wait()
        await reply(api, "play kind of blue")
        await asyncio.sleep(1)
        (music,) = await shown(api, "music")
        await asyncio.sleep(2)
        assert await shown(api, "music") == [music]  # time alone is no news
        second, third = (one["id"] for one in music["upcoming"])

        assert (await do("add", words="toys in the attic", next=True)).is_success
        assert (await do("remove", id=second)).json()["steps"] == [{"intent": "music.remove"}]
        assert await titles() == ["So What", "Toys in the Attic", "Blue in Green"]
        assert (await do("play", id=second)).json() == {"detail": "That isn't in the queue."}
        await do("play", id=third)
        await api.post("/playback", json={"room": "kitchen", "action": "pause"})
        await do("seek", position_s=12)
        (music,) = await shown(api, "music")
        assert (music["title"], music["length_s"], music["to_come"]) == ("Blue in Green", 20, 0)
        assert music["position_s"] == pytest.approx(12)
        assert [(await do("seek", **one)).status_code for one in ({}, {"position_s": 21})] == [
            422,
            409,
        ]
