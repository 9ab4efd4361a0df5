"""A hub on a disk that something else keeps full. `test_damage.py` mounts one and runs this."""

import asyncio
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import httpx

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.speech.engines import Engines
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.access import ADDRESS_FILE
from roomtone_sim.virtual_time import run_on_virtual_time
from tests.kit.lived_in import THEN
from tests.kit.quiet_hub import Silence, paired_satellite, write_config


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


async def main(disk):
    config, loop = load_config(write_config(disk)), asyncio.get_running_loop()
    tokens, rung = PersonTokens(config.data_dir), []

    def hub_on_it():
        engines = Engines(Silence(), Silence(), Silence, Silence)
        return running_hub(config, engines, lambda: THEN + timedelta(seconds=loop.time()))

    async def ring(room, *_):
        rung.append(room)

    async with hub_on_it() as hub:
        for room in ("kitchen", "hall"):
            async with paired_satellite(await hub.pairing.invite(room)):
                pass
        await hub.responder.ask("set an alarm for 9:05 am every day", "kitchen")
        sams = {"Authorization": f"Bearer {tokens.add('sam')}"}

    fill(disk)
    async with hub_on_it() as hub, httpx.AsyncClient(trust_env=False, timeout=None) as client:
        hub.switchboard.ring = ring
        fill(disk)
        assert "Disk" in [one.name for one in hub.health.statuses() if not one.ok]

        reply = (await hub.responder.ask("turn on the lamp for 3 seconds", "study")).reply
        assert reply.startswith("Sorry"), reply
        assert not hub.house.state_of("Lamp").on

        await asyncio.sleep(600)
        assert rung == ["kitchen"], rung

        fill(disk)
        await hub.pairing.revoke("hall")
        memory = f"{(config.data_dir / ADDRESS_FILE).read_text()}/api/memory"
        assert (await client.get(memory, headers=sams)).status_code == 200
        tokens.revoke("sam")
        assert (await client.get(memory, headers=sams)).status_code == 401

    for _ in range(3):
        fill(disk)
        async with hub_on_it() as hub:
            hub.switchboard.ring = ring
            assert [one.name for one in await hub.pairing.list()] == ["kitchen"]
            await asyncio.sleep(60)
    assert rung == ["kitchen"], rung
    print("All held.")


if __name__ == "__main__":
    run_on_virtual_time(main(Path(sys.argv[1])))
