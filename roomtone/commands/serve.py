"""`roomtone serve`: run the hub until it is told to stop."""

import asyncio
import logging
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roomtone.loading import for_good
from roomtone.logs import start_logging
from roomtone.options import ConfigFile
from roomtone_hub.config import Config, load_config
from roomtone_hub.config.fields import bracketed
from roomtone_hub.support.paths import default_config_path

if TYPE_CHECKING:
    from roomtone_hub.app.hub import Hub

log = logging.getLogger(__name__)

# Whisper needs the GIL back a hundred times in a pass. At Python's 5 ms, any thread that is busy
# meanwhile makes that pass five times as long.
SWITCH_THREADS_EVERY_S = 0.0005

app = typer.Typer()


@app.command()
def serve(
    config_file: ConfigFile = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log more detail.")] = False,
) -> None:
    """Run the hub. It needs no config file; the first run fetches the models."""
    config = load_config(config_file)
    start_logging(logging.DEBUG if verbose else logging.INFO)
    # A thread that is fetching a model cannot be cancelled, and being killed harms no download.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setswitchinterval(SWITCH_THREADS_EVERY_S)
    asyncio.run(_run(config, config_file or default_config_path()))


async def _run(config: Config, file: Path) -> None:
    log.info("Starting, with data in %s", config.data_dir)
    with for_good():
        # This is slow, so a mistake in the config shows before it.
        from roomtone_hub.app.supervisor import Supervisor

    async with Supervisor.running(file) as supervisor:
        stop = _stop_on_signals()
        await _say_ready(supervisor.hub)
        await supervisor.until(stop)
    log.info("Stopped")


async def _say_ready(hub: "Hub") -> None:
    config = hub.config
    api = f"http://{bracketed(config.http.host)}:{hub.http_port}"
    log.info("Ready. The API is at %s, and satellites dial port %d", api, hub.pairing.port)
    if not config.satellite and not await hub.pairing.list():
        log.info("Add a satellite with `roomtone satellites pair --room ROOM`")
    if _is_a_service():
        log.info("Sign in to the hub's page with `roomtone open`")
    else:
        print(f"\nOpen this link to see the house and talk to it:\n  {hub.sign_in_link()}")
        print("It works once. `roomtone open` gives another.\n", flush=True)


def _is_a_service() -> bool:
    """What a service prints goes to a log that others may read, where no link belongs."""
    started_by_init = "INVOCATION_ID" in os.environ or os.getppid() == 1  # systemd, or launchd
    return started_by_init and not sys.stdout.isatty()


def _stop_on_signals() -> asyncio.Event:
    """The first signal asks for a clean stop, and a second one kills."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    signals = (signal.SIGINT, signal.SIGTERM)

    def on_signal() -> None:
        stop.set()
        for number in signals:
            signal.signal(number, signal.SIG_DFL)

    for number in signals:
        loop.add_signal_handler(number, on_signal)
    return stop
