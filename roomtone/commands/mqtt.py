"""`roomtone mqtt`: run our own broker, and let other programs in (docs/reference/mqtt.md)."""

import asyncio
import logging
import re
import signal
from pathlib import Path
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.logs import start_logging
from roomtone.options import ConfigFile
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles, is_program
from roomtone_hub.channels.mqtt.mosquitto import running_mosquitto
from roomtone_hub.config import Broker, load_config
from roomtone_hub.config.fields import bracketed
from roomtone_hub.satellites.own.discovery import reachable_addresses
from roomtone_hub.support.paths import default_config_path

log = logging.getLogger(__name__)

app = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Its user name, such as home-assistant.")]


@app.command()
def broker(
    config_file: ConfigFile = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show its own log.")] = False,
) -> None:
    """Run Mosquitto, with TLS and a login for each satellite."""
    settings, data_dir = _settings(config_file)
    start_logging(logging.DEBUG if verbose else logging.INFO)
    asyncio.run(_run(settings, data_dir))


@app.command()
def grant(name: Name, config_file: ConfigFile = None) -> None:
    """Give a program a login that sees readings and can send `say`, but hears no audio."""
    settings, data_dir = _settings(config_file)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}", name) or not is_program(name):
        raise Failure(
            'A login is up to 40 letters, digits and dashes, and is not "hub" or "satellite-...". '
            "Choose another."
        )
    files = BrokerFiles(data_dir)
    password = files.add_program(name)
    typer.echo("The password is shown only now, and replaces any that this login had.", err=True)
    print(f"host: {reachable_addresses(settings.host)[0]}\nport: {settings.port}")
    print(f"username: {name}\npassword: {password}\ncertificate: {files.certificate}")


@app.command()
def revoke(name: Name, config_file: ConfigFile = None) -> None:
    """Take a program's login away, and cut it off."""
    files = BrokerFiles(_settings(config_file)[1])
    if name not in (programs := files.programs()):
        raise Failure(
            f"No program has that login. These do: {', '.join(programs) or 'none'}. "
            "For a satellite, use `roomtone satellites revoke`."
        )
    files.remove_program(name)
    print(f"Revoked {name}.")


@app.command()
def logins(config_file: ConfigFile = None) -> None:
    """List the programs that have a login."""
    programs = BrokerFiles(_settings(config_file)[1]).programs()
    print("\n".join(programs) or "None yet. Add one with `roomtone mqtt grant NAME`.")


def _settings(config_file: Path | None) -> tuple[Broker, Path]:
    config = load_config(config_file)
    if not config.broker:
        file = config_file or default_config_path()
        raise Failure(f"Add the line [broker] to the end of {file}.")
    return config.broker, config.data_dir


async def _run(settings: Broker, data_dir: Path) -> None:
    async with running_mosquitto(settings, data_dir) as mosquitto:
        log.info("The broker is listening on %s:%d", bracketed(settings.host), settings.port)
        ended = asyncio.create_task(mosquitto.wait())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, ended.cancel)
        await asyncio.wait([ended])
        if not ended.cancelled() and ended.result():
            raise Failure(
                f"Mosquitto ended with code {ended.result()}. For its log, add --verbose."
            )
    log.info("Stopped")
