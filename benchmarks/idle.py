"""What `roomtone satellite` costs while nobody speaks to it.

The real command runs on this computer's default microphone and speaker, paired with a real hub
through a relay that counts uploads of audio. Keep the room quiet.
"""

import asyncio
import sys
from typing import Any

import psutil
import typer

from benchmarks.report import report
from benchmarks.scratch_house import scratch_house
from roomtone.errors import Failure
from roomtone_sim.wifi import Wifi

SETTLE_S = 12  # the start-up chime, and the echo canceller's work on it
MEASURE_S = 30

TARGETS = {"core_percent": "< 5", "resident_mib": "< 120", "uploads": "0"}

app = typer.Typer(add_completion=False)


@app.command()
def idle() -> None:
    """Measure an idle satellite."""
    report("An idle satellite", asyncio.run(_measure()), TARGETS)


async def _measure() -> dict[str, Any]:
    async with scratch_house({}) as house:
        invitation = await house.invitation("kitchen")
        wifi = Wifi((invitation.host, invitation.port))
        async with wifi.relaying() as invitation.port:
            settings = house.config.with_name("satellite.toml")
            settings.write_text("discovery = false\n")
            options = ("--pair", str(invitation), "--settings", settings)
            satellite = await asyncio.create_subprocess_exec(
                sys.executable, "-m", "roomtone", "satellite", *options
            )
            try:
                return await _watch(satellite) | {"uploads": wifi.uploads}
            finally:
                if satellite.returncode is None:
                    satellite.kill()
                await satellite.wait()


async def _watch(satellite: asyncio.subprocess.Process) -> dict[str, Any]:
    await asyncio.sleep(SETTLE_S)
    if satellite.returncode is not None:
        raise Failure("The satellite stopped; its reason is above.")
    process = psutil.Process(satellite.pid)
    percent = await asyncio.to_thread(process.cpu_percent, MEASURE_S)
    return {"core_percent": percent, "resident_mib": round(process.memory_info().rss / 2**20)}
