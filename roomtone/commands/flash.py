"""`roomtone flash`: make an ESP32-S3 a satellite, over USB (docs/reference/cli.md)."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone.firmware import settings as board_settings
from roomtone.firmware.checking import check_parts
from roomtone.firmware.flashing import Flashing
from roomtone.firmware.ports import only_port
from roomtone.options import ByBroker, ConfigFile
from roomtone_hub.config import load_config
from roomtone_protocols.wire.invitation import Invitation

app = typer.Typer()


class Wake(StrEnum):
    CHIP = "chip"
    HUB = "hub"


def _text(metavar: str, about: str) -> object:
    return typer.Option(metavar=metavar, help=about)


@app.command()
def flash(
    context: typer.Context,
    room: Annotated[str | None, _text("ROOM", "Pair it with this computer's hub.")] = None,
    name: Annotated[str | None, _text("TEXT", "Its name; by default, the room's.")] = None,
    mqtt: ByBroker = False,
    pair: Annotated[str | None, _text("STRING", "Pair it with a hub elsewhere.")] = None,
    wifi: Annotated[str | None, _text("NAME", "The network. Its password is asked for.")] = None,
    wake_word: Annotated[str | None, _text("NAME|FILE", "A microWakeWord model.")] = None,
    wake: Annotated[
        Wake | None, typer.Option(help="Who listens for it. With hub, the board always streams.")
    ] = None,
    music_wake: Annotated[
        Wake | None, typer.Option(help="Who listens over music. With hub, it streams during music.")
    ] = None,
    pin: Annotated[list[str] | None, _text("NAME=GPIO", "Move a wire. Repeatable.")] = None,
    microphone_gain: Annotated[float | None, _text("DB", "From -20 to 60.")] = None,
    temperature_offset: Annotated[float | None, _text("CELSIUS", "Added to readings.")] = None,
    humidity_offset: Annotated[float | None, _text("PERCENT", "Added to readings.")] = None,
    port: Annotated[str | None, _text("DEVICE", "The serial port, if there are several.")] = None,
    micropython: Annotated[Path | None, _text("FILE", "Use this image; download none.")] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Start afresh, settings too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Erase, if need be, without asking.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only test the wiring.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Install or update an ESP32-S3 satellite over USB. Settings that are not given are kept."""
    if check:
        given = {key for key, value in context.params.items() if value not in (None, (), [])}
        if erase or mqtt or given - {"check", "port", "erase", "yes", "mqtt", "config_file"}:
            raise Failure("--check changes nothing. Run it on its own, after the other options.")
        check_parts(port or only_port())
        return
    if (pair and room) or ((name or mqtt) and not room):
        raise Failure(
            "Give --room (and --name or --mqtt), or else --pair, which has them all in it."
        )
    if wake_word and wake is Wake.HUB:
        raise Failure("With --wake hub, set `model` under [wake_word] in the hub's config instead.")
    pins = board_settings.parse_pins(pin or [])
    values = {
        "wake": wake,
        "music_wake": music_wake,
        "microphone_gain_db": microphone_gain,
        "temperature_offset": temperature_offset,
        "humidity_offset": humidity_offset,
    }
    port = port or only_port()
    invitation = _invitation(pair, room, name, mqtt, config_file)

    def change(settings: board_settings.Settings) -> board_settings.Settings:
        if invitation:
            settings = board_settings.with_pairing(settings, invitation)
        elif "invitation" not in settings:
            raise Failure("This board is not paired yet. Add --room ROOM, or --pair STRING.")
        return board_settings.with_wifi(board_settings.with_values(settings, pins, values), wifi)

    Flashing(port, change, wake_word, micropython, erase, ask_first=not yes).run()


def _invitation(
    pasted: str | None, room: str | None, name: str | None, mqtt: bool, config_file: Path | None
) -> Invitation | None:
    if room is not None:
        with HubClient(load_config(config_file)) as hub:
            invitation = hub.invite(room, name, mqtt=mqtt)
    elif pasted is not None:
        try:
            invitation = Invitation.parse(pasted)
        except ValueError as error:
            raise Failure(str(error)) from None
    else:
        return None
    if warning := board_settings.address_warning(invitation):
        typer.echo(f"Warning: {warning}", err=True)
    return invitation
