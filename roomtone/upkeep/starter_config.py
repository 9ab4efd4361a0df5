"""The short config file that `roomtone init` writes."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Answers:
    timezone: str
    language: str = "en"
    units: str = "metric"
    rooms: tuple[str, ...] = ()
    music_folder: str = ""
    place: str = ""
    phones: bool = False


def starter_config(answers: Answers) -> str:
    """What was not asked for is there as an example, commented out."""
    lights = (
        f"[[virtual_light]]\nname = {_quoted(f'{room} light'.title())}\nroom = {_quoted(room)}"
        for room in answers.rooms or ["kitchen"]
    )
    sections = [
        "# Roomtone's settings. A running hub follows each change.\n"
        "# docs/reference/config.md lists every key, and `roomtone doctor` checks this file.",
        f"language = {_quoted(answers.language)}  # docs/reference/languages.md has the others\n"
        f"timezone = {_quoted(answers.timezone)}\n"
        f"units = {_quoted(answers.units)}  # metric or imperial\n"
        "keep_transcripts_days = 30  # with 0, no words are stored",
        _section(
            "Lights that exist only in the hub, to try it. For real ones: `roomtone connect`.",
            "\n\n".join(lights),
            answers.rooms,
        ),
        _section(
            "Your own music, found by its tags.",
            f"[music]\nfolder = {_quoted(answers.music_folder or '~/Music')}",
            answers.music_folder,
        ),
        _section(
            "Forecasts. The place is sent to Open-Meteo, on the internet.",
            f"[weather]\nplace = {_quoted(answers.place or 'Leeds, GB')}",
            answers.place,
        ),
        _section(
            "Serves the page to the home network. Sign in with `roomtone open --phone`.",
            "[https]",
            answers.phones,
        ),
    ]
    return "\n\n".join(sections) + "\n"


def _section(purpose: str, settings: str, wanted: object) -> str:
    lines = (line if wanted else f"# {line}" for line in settings.split("\n"))
    return "\n".join([f"# {purpose}", *lines])


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON's escapes are also TOML's
