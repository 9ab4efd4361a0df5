"""`roomtone satellite`: be a satellite, or check this computer's sound for it."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.logs import printable, start_logging
from roomtone.options import SettingsPath, usual_satellite_settings
from roomtone_models.errors import ModelError
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.linux.device import Device, Identity
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.settings import Settings, SettingsFile

log = logging.getLogger(__name__)

app = typer.Typer()

_PART_OF_NAME = 'Part of its name; "" for the default one.'
Microphone = Annotated[str | None, typer.Option(metavar="NAME", help=_PART_OF_NAME)]
Speaker = Annotated[str | None, typer.Option(metavar="NAME", help=_PART_OF_NAME)]
WakeWord = Annotated[
    str | None, typer.Option(metavar="NAME", help="A built-in wake word, or a model's path.")
]
WakeEngine = Annotated[
    str | None, typer.Option(metavar="micro|open", help="microWakeWord or openWakeWord.")
]
GainDb = Annotated[float | None, typer.Option(metavar="DB", help="For a quiet microphone.")]
Pin = Annotated[int | None, typer.Option(metavar="BCM", help="On a Raspberry Pi.")]
Bus = Annotated[
    str | None, typer.Option(metavar="PATH", help='For sensors. Found on a Pi; "" for none.')
]


@app.callback(invoke_without_command=True)
def satellite(
    context: typer.Context,
    pair: Annotated[
        str | None,
        typer.Option(metavar="STRING", help="What `roomtone satellites pair` printed on the hub."),
    ] = None,
    microphone: Microphone = None,
    speaker: Speaker = None,
    wake_word: WakeWord = None,
    wake_engine: WakeEngine = None,
    gain_db: GainDb = None,
    button_pin: Pin = None,
    mute_pin: Pin = None,
    light_pin: Pin = None,
    i2c_device: Bus = None,
    radar_device: Bus = None,
    path: SettingsPath = None,
) -> None:
    """Be a satellite. The pairing and every option are remembered for the next time."""
    if command := context.invoked_subcommand:
        if any(value is not None for value in context.params.values()):
            raise Failure(f"Put the options after `{command}`.")
        return
    start_logging()
    with as_failures():
        file = settings_file(context.params)
        settings = file.settings()
        device = Device(_identity(file.path, pair), settings)
        asyncio.run(_serve(device, file))


@app.command()
def check(
    context: typer.Context,
    microphone: Microphone = None,
    speaker: Speaker = None,
    wake_word: WakeWord = None,
    wake_engine: WakeEngine = None,
    gain_db: GainDb = None,
    seconds: Annotated[int, typer.Option(min=1, help="How long to wait for the wake word.")] = 15,
    path: SettingsPath = None,
) -> None:
    """List the sound devices, play a tone, show levels and try the wake word. Saves nothing."""
    with as_failures():
        from roomtone_satellite.linux.check import SoundCheck  # starts PortAudio

        settings = settings_file(context.params).settings()
        trial = SoundCheck(settings, lambda line: print(printable(line), flush=True))
        if not asyncio.run(trial.run(seconds)):
            raise typer.Exit(1)


@contextlib.contextmanager
def as_failures() -> Iterator[None]:
    try:
        yield
    except (SetupError, ModelError) as error:
        raise Failure(str(error)) from error


def settings_file(options: dict[str, object]) -> SettingsFile:
    """Take those of a command's options that are settings, and were given."""
    names = Settings.__dataclass_fields__
    given = {name: value for name, value in options.items() if name in names and value is not None}
    if (model := Path(str(given.get("wake_word", ""))).expanduser()).is_file():
        given["wake_word"] = str(model.absolute())  # systemd starts it in another folder
    path = options.get("path") or usual_satellite_settings()
    return SettingsFile(Path(str(path)).absolute(), given)


def _identity(settings_path: Path, pasted: str | None) -> Identity:
    path = settings_path.with_suffix(".pairing")
    cure = "Run `roomtone satellites pair` on the hub, then `roomtone satellite --pair STRING`."
    try:
        invitation = None if pasted is None else Invitation.parse(pasted)
    except ValueError as error:
        raise Failure(str(error)) from None
    try:
        return Identity.from_invitation(invitation, path) if invitation else Identity.load(path)
    except FileNotFoundError:
        raise Failure(f"This satellite is not paired yet. {cure}") from None
    except ValueError:
        raise Failure(f"{path} is damaged. {cure}") from None
    except OSError as error:
        raise Failure(f"Cannot use {path}: {error.strerror}. Check its permissions.") from None


async def _serve(device: Device, file: SettingsFile) -> None:
    from roomtone_satellite.linux.service import running_on_hardware  # starts PortAudio

    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with running_on_hardware(device):
        try:
            await asyncio.to_thread(file.save)  # only now, so that a mistake is not remembered
        except OSError as error:
            log.warning("Cannot remember the options in %s: %s", file.path, error.strerror)
        log.info('Listening for "%s". Ctrl-C stops.', device.wake_phrase)
        await stop.wait()
