import asyncio
import os

from roomtone_hub.actions.pin import store_pin
from roomtone_models.audio_file import read_audio
from tests.kit.tones import understand
from tests.kit.toy_home import Home

DOOR = {"name": "Front Door", "room": "hall", "kind": "lock", "may_open": True}


def kept(folder):
    return sorted((folder / "kept-audio").glob("*.wav"))


async def test_the_latest_turns_are_kept_only_while_the_owner_wants_and_never_a_pin(tmp_path):
    store_pin(tmp_path, "2468")
    home = Home(tmp_path)
    home.settings = {"speech_to_text": {"keep_recordings": 2}, "virtual_device": [DOOR]}
    async with home:
        for said in ("what time is it", "burn the toast", "stop", "my pin is two four six eight"):
            await home.kitchen.say(said)
            await home.kitchen.heard()
        heard = [understand(read_audio(path).samples) for path in kept(tmp_path)]
        assert heard == ["burn the toast", "stop"]

        os.utime(kept(tmp_path)[0], (0, 0))
        await home.stop_hub()
        await home.start_hub()
        await asyncio.sleep(1)
        assert len(kept(tmp_path)) == 1  # the other was over a day old

        await home.stop_hub()
        home.settings = {}
        await home.start_hub()
        await asyncio.sleep(1)
        assert kept(tmp_path) == []
