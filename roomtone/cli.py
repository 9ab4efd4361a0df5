"""The `roomtone` command. Only the subcommand that was asked for is imported."""

import argparse
import importlib.util
import io
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from roomtone.loading import for_good


class Command(NamedTuple):
    summary: str
    extras: tuple[str, ...] = ()


COMMANDS = {
    "demo": Command("Run a hub and a simulated house, and watch them talk.", ("hub",)),
    "talk": Command("Be hub and satellite at once, on this computer.", ("hub", "satellite")),
    "init": Command("Write a short config file, from a few questions."),
    "serve": Command("Run the hub.", ("hub",)),
    "open": Command("Sign a browser or a phone in to the hub's page.", ("hub",)),
    "satellite": Command("Be a satellite, with this computer's microphone.", ("satellite",)),
    "satellites": Command("List, pair, rename, move, update and revoke satellites.", ("flash",)),
    "flash": Command("Make an ESP32-S3 a satellite, over USB.", ("flash",)),
    "mqtt": Command("Run an MQTT broker for satellites, and manage its logins.", ("mqtt",)),
    "connect": Command(
        "Connect Hue, Home Assistant, an LLM, Spotify or Telegram.", ("hue", "home-assistant")
    ),
    "pin": Command("Set the PIN that unlocks and opens doors."),
    "sensors": Command("Show the rooms' readings, or export their history."),
    "ask": Command("Type a command to the hub.", ("hub",)),  # only a dry run needs the extra
    "chat": Command("Chat with the assistant."),
    "token": Command("Give people tokens of their own, list them and revoke them."),
    "mcp": Command("Serve MCP on standard input and output.", ("mcp",)),
    "sim": Command("Speak to the hub through a simulated satellite.", ("hub",)),
    "memory": Command("List, search, edit, export and forget what the hub remembers."),
    "research": Command("Start research jobs, and read their reports."),
    "training": Command("Pick conversations to fine-tune a model on.", ("hub",)),
    "turns": Command("Show what the hub heard and did, and how long it took."),
    "doctor": Command("Check this hub or satellite, and say how to mend it.", ("hub",)),
    "language": Command("Check the files of a language, if you are writing them.", ("hub",)),
    "service": Command("Start the hub, a satellite or the broker at boot."),
    "backup": Command("Copy all that the hub knows into one file.", ("hub",)),
    "restore": Command("Put a backup in place, here or on another machine.", ("hub",)),
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    name = _choose_command(arguments[:1])
    if not importlib.util.find_spec("roomtone_hub"):  # a clone's folders are listed at install time
        sys.exit(
            "Roomtone was upgraded, but not installed again. In its folder, run:\n"
            f"  {sys.executable} -m pip install -c constraints.txt -e '.[hub]'\n"
            "with the extras that you use, such as [satellite] on a Pi."
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack a name's letters
    try:
        _run(name, arguments[1:])
    except KeyboardInterrupt:  # during the imports; typer handles a later one
        sys.exit(130)
    except Exception as error:
        messages = [_explain(cause, COMMANDS[name]) for cause in _leaves(error)]
        if not all(messages):
            raise
        sys.exit("\n".join(dict.fromkeys(messages)))


def _choose_command(arguments: Sequence[str]) -> str:
    # argparse, because typer would import every subcommand just to list them.
    parser = argparse.ArgumentParser(
        prog="roomtone",
        usage="roomtone COMMAND [OPTIONS]",
        description="A private voice assistant for every room of a home.\n\ncommands:\n"
        + "\n".join(f"  {name:<12}{command.summary}" for name, command in COMMANDS.items()),
        epilog="Run `roomtone COMMAND --help` for a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    parser.add_argument("COMMAND", nargs="?", choices=COMMANDS, help=argparse.SUPPRESS)
    chosen = parser.parse_args(arguments)
    if chosen.COMMAND:
        return str(chosen.COMMAND)
    if chosen.version:
        from importlib.metadata import version

        print(f"roomtone {version('roomtone')}")
    else:
        parser.print_help()
    sys.exit(0)


def _run(name: str, arguments: Sequence[str]) -> None:
    # httpx would import its own command line, with click, rich and pygments. It can do without.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if not importlib.util.find_spec("sniffio"):  # or httpcore would search the disk at each lock
        sys.modules["sniffio"] = None  # type: ignore[assignment]
    with for_good():
        from typer.main import get_command

        app = importlib.import_module(f"roomtone.commands.{name}").app
    app._add_completion = False  # typer's would complete this subcommand alone
    get_command(app).main(list(arguments), prog_name=f"roomtone {name}")


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _leaves(member)
    else:
        yield error


def _explain(error: BaseException, command: Command) -> str:
    """Return what to tell the user, or nothing if this is a bug."""
    from roomtone.errors import Failure
    from roomtone_hub.store.database import StoreError
    from roomtone_hub.support.errors import StartupError
    from roomtone_hub.support.extras import explain_missing
    from roomtone_models.errors import ModelError

    if isinstance(error, Failure | StartupError | StoreError | ModelError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and command.extras:
        return explain_missing(error.name or "", command.extras)
    return ""
