"""`roomtone doctor`: check this machine, and give each failure's cure (docs/guide/upkeep.md)."""

import json
import logging
import textwrap
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import typer
from rich.console import Console
from rich.text import Text

from roomtone.client import HubClient
from roomtone.doctor.clock import check_clock
from roomtone.doctor.finding import Finding
from roomtone.doctor.house import check_house
from roomtone.doctor.satellite import check_audio, check_pairing
from roomtone.errors import Failure
from roomtone.logs import printable, printable_lines, start_logging
from roomtone.options import AsJson, ConfigFile, SettingsPath, usual_satellite_settings
from roomtone_hub.config import Config, load_config
from roomtone_hub.support.extras import explain_missing
from roomtone_hub.support.paths import default_config_path
from roomtone_hub.support.toml_file import ConfigError

app = typer.Typer()

_MARKS = {True: ("ok", "green"), False: ("FAIL", "bold red"), None: ("-", "dim")}
_MARGIN = " " * 28


@app.command()
def doctor(
    config_file: ConfigFile = None, settings: SettingsPath = None, as_json: AsJson = False
) -> None:
    """Check this hub or satellite. It changes nothing, but fetches any model that is missing."""
    start_logging(logging.ERROR)
    failures = 0
    for finding in _findings(config_file, settings or usual_satellite_settings()):
        failures += finding.ok is False
        if as_json:
            print(json.dumps(finding._asdict()), flush=True)
        else:
            _show(finding)
    if not as_json:
        print(f"\n{failures} to mend." if failures else "\nAll is well.")
    raise typer.Exit(int(failures > 0))


def _findings(config_file: Path | None, settings: Path) -> Iterator[Finding]:
    pairing = settings.with_suffix(".pairing")
    is_hub = bool(config_file or find_spec("ctranslate2"))
    if not (is_hub or pairing.exists() or find_spec("sounddevice")):
        lack = explain_missing("ctranslate2", ["hub"])
        yield Finding("Install", False, f"{lack}\nFor a satellite, write [satellite] instead.")
        return
    if is_hub:
        try:
            config = load_config(config_file)
        except ConfigError as error:
            yield Finding("Config", False, str(error))
            return
        has_run = config_file or default_config_path().exists() or config.data_dir.exists()
        is_hub = bool(has_run or not pairing.exists())
    if is_hub:
        yield from _hub_findings(config)
    else:
        yield check_clock(None, pairing)
    audio = check_audio(settings)
    if pairing.exists() or not is_hub:
        yield audio
        yield from check_pairing(pairing)
    elif audio.ok:
        yield audio
    else:
        yield Finding("Audio", None, f"A hub needs none. For `roomtone talk`: {audio.detail}")


def _hub_findings(config: Config) -> Iterator[Finding]:
    # These need the [hub] extra.
    from roomtone.doctor.llm import check_llms
    from roomtone.doctor.ports import check_ports
    from roomtone.doctor.speech import check_speech
    from roomtone.doctor.storage import check_storage
    from roomtone_hub.store.data_folder import DATABASE_FILE

    house, is_running = [], True
    try:
        with HubClient(config) as hub:
            house = list(check_house(hub))
        yield Finding("Hub", True, "It is running.")
    except Failure as failure:
        is_running = False
        unchecked = "Until then, its broker, connectors and satellites cannot be checked."
        yield Finding("Hub", False, f"{failure} {unchecked}")
    ailing, tried = {finding.name: finding for finding in house if finding.ok is False}, set()
    clock = check_clock(
        config.zone, config.data_dir / DATABASE_FILE, is_stopped_hubs=not is_running
    )
    for finding in (*check_storage(config.data_dir), clock):
        tried.add(finding.name)  # the hub may know of more than shows from here
        yield finding if finding.ok is False else ailing.get(finding.name, finding)
    yield from check_ports(config, is_running)
    yield from check_speech(config)
    for finding in check_llms(config):
        tried.add(finding.name)
        yield finding
    yield from (finding for finding in house if finding.name not in tried)


def _show(finding: Finding) -> None:
    """A path or a command is never broken across lines, so that it can be copied."""
    console, (mark, style) = Console(), _MARKS[finding.ok]
    wrap = partial(
        textwrap.wrap,
        width=max(20, console.width - len(_MARGIN)),
        break_long_words=False,
        break_on_hyphens=False,
    )
    lines = [
        part
        for line in printable_lines(finding.detail).splitlines()
        for part in ([line] if line.startswith(" ") else wrap(line))
    ]
    start = f"{mark:<4} {printable(finding.name)} "
    start = start.ljust(len(_MARGIN)) if len(start) <= len(_MARGIN) else f"{start}\n{_MARGIN}"
    row = Text(start + f"\n{_MARGIN}".join(lines))
    row.stylize(style, 0, len(mark))
    console.print(row, soft_wrap=True)
