"""`roomtone init`: write a short config file from a few questions."""

import re
import shlex
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from roomtone.errors import Failure
from roomtone.options import ConfigFile
from roomtone.upkeep.starter_config import Answers, starter_config
from roomtone_hub.config import Config, machine_timezone
from roomtone_hub.config.file import cure_for
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.paths import default_config_path

app = typer.Typer()


@app.command()
def init(
    yes: Annotated[bool, typer.Option("--yes", help="Ask nothing; take the defaults.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Write a short, commented config file. The hub also runs without one."""
    file = config_file or default_config_path()
    if file.exists():
        raise Failure(f"{file} exists. Edit it, or move it away to start afresh.")
    answers = Answers(machine_timezone() or "UTC")
    if not yes:
        print("Press Enter to take the default, or to skip a question.")
        answers = _ask(answers, "language", "Language, like en, de or pt-BR", str)
        answers = _ask(answers, "timezone", "Time zone", str)
        answers = _ask(answers, "units", "Units, metric or imperial", str.lower)
        answers = _ask(answers, "rooms", "Rooms for a pretend light, like: hall, den", _rooms)
        answers = _ask(answers, "music_folder", "Your music folder", _folder)
        answers = _ask(answers, "place", "Your town, for forecasts (sent to Open-Meteo)", str)
        answers = replace(answers, phones=typer.confirm("Use the hub's page from a phone?"))
    write_private(file, starter_config(answers).encode())
    serve = ["roomtone", "serve", *(["--config", str(file)] if config_file else [])]
    print(f"Wrote {file}. Now run: {shlex.join(serve)}")


def _ask(answers: Answers, key: str, question: str, read: Callable[[str], Any]) -> Answers:
    """Ask until the answer makes a file that the hub would take."""
    default = getattr(answers, key) or ""
    while typed := typer.prompt(question, default, show_default=bool(default)).strip():
        try:
            if not typed.isprintable():
                raise ValueError("that has invisible characters; type it again")
            changed = replace(answers, **{key: read(typed)})
            Config.model_validate(tomllib.loads(starter_config(changed)))
            return changed
        except ValidationError as error:
            print(f"  {cure_for(error.errors()[0])}")
        except ValueError as error:
            print(f"  {error}")
    return answers


def _rooms(typed: str) -> tuple[str, ...]:
    rooms = (" ".join(room.split()) for room in re.split(r"[,;]|\band\b", typed.lower()))
    return tuple(dict.fromkeys(filter(None, rooms)))


def _folder(typed: str) -> str:
    """A folder that is dragged into a terminal comes with quotes or backslashes."""
    for written in (typed, typed.strip("'\""), typed.replace("\\", "")):
        with suppress(OSError, RuntimeError):  # too long a name, or an unknown user's home
            if (folder := Path(written).expanduser()).is_dir():
                return str(folder.absolute())
    raise ValueError(f"there is no folder {typed}")
