"""`roomtone talk`: a hub and a satellite in one process, paired with each other."""

import asyncio
import dataclasses
import logging
import signal
from typing import Annotated

import typer

from roomtone.commands.satellite import (
    GainDb,
    Microphone,
    Speaker,
    WakeEngine,
    WakeWord,
    as_failures,
    settings_file,
)
from roomtone.errors import Failure
from roomtone.logs import start_logging
from roomtone.options import ConfigFile, SettingsPath
from roomtone_hub.config import Config, LinkSettings, VirtualLight, load_config
from roomtone_hub.config.fields import room_name
from roomtone_hub.support.paths import default_config_path
from roomtone_satellite.linux.device import Device, Identity, Settings
from roomtone_satellite.linux.hearing import wake_word_detector

log = logging.getLogger(__name__)

app = typer.Typer()


@app.command()
def talk(
    context: typer.Context,
    config_file: ConfigFile = None,
    room: Annotated[str, typer.Option(help="The room that this computer is in.")] = "living room",
    microphone: Microphone = None,
    speaker: Speaker = None,
    wake_word: WakeWord = None,
    wake_engine: WakeEngine = None,
    gain_db: GainDb = None,
    path: SettingsPath = None,
) -> None:
    """Talk to Roomtone through this computer's microphone. The first run fetches the models."""
    try:
        room = room_name(room)
    except ValueError as error:
        raise Failure(f"--room: {error}.") from None
    config = load_config(config_file)
    if not config_file and not default_config_path().exists():
        config = trial_house(config, room)
    start_logging()
    with as_failures():
        file = settings_file(context.params)
        settings = dataclasses.replace(
            file.settings(wake_word=config.wake_word.model), discovery=False
        )
        # A thread that is fetching a model cannot be cancelled, and being killed harms no download.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(_talk(config, settings, room))


def trial_house(config: Config, room: str) -> Config:
    """Add lights to try, and keep off the network: no other satellite is expected."""
    lights = [VirtualLight(name=name, room=room) for name in ("Ceiling Light", "Reading Lamp")]
    link = LinkSettings(host="127.0.0.1", port=0)
    return config.model_copy(update={"virtual_light": lights, "link": link, "discovery": False})


async def _talk(config: Config, settings: Settings, room: str) -> None:
    from roomtone_hub.app.startup import running_hub
    from roomtone_satellite.linux.service import running_on_hardware
    from roomtone_satellite.linux.sound_card import require_devices

    # Mistakes show before the models are fetched.
    require_devices(settings.microphone, settings.speaker)
    phrase = wake_word_detector(settings).phrase
    log.info("Starting, with data in %s", config.data_dir)
    async with running_hub(config) as hub:
        identity = Identity.from_invitation(await hub.pairing.invite(room, temporary=True))
        device = await asyncio.to_thread(Device, identity, settings)
        async with running_on_hardware(device):
            stop = asyncio.Event()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
            example = "turn on the lights" if config.virtual_light else "what time is it"
            log.info('After the chime, say "%s, %s". Ctrl-C stops.', phrase, example)
            await stop.wait()
