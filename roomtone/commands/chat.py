"""`roomtone chat`: talk with the assistant in a terminal (docs/guide/assistant.md)."""

import base64
import io
import os
import shlex
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone.hub_folder import hub_folder
from roomtone.listing import print_table
from roomtone.logs import printable_lines
from roomtone.options import ConfigFile, HubUrl, own_token
from roomtone_hub.channels.chat_limits import MAX_PICTURE_BYTES, USUAL_SESSION, checked_picture

app = typer.Typer()

PROMPT = "> "
MESSAGES_RECALLED = 6
HELP = """\
/picture FILE   attach a picture to your next message
/session NAME   start or resume another session
/sessions       list your sessions
/clear          delete this session
/quit           or Ctrl-D. Ctrl-C cancels an answer."""


@app.command()
def chat(
    words: Annotated[list[str] | None, typer.Argument(help="Say just this, and exit.")] = None,
    config_file: ConfigFile = None,
    session: Annotated[str, typer.Option(help="The session to start or resume.")] = USUAL_SESSION,
    room: Annotated[str | None, typer.Option(help='Where "the lights" are.')] = None,
    picture: Annotated[Path | None, typer.Option(help="Attach it to the first message.")] = None,
    url: HubUrl = None,
) -> None:
    """Chat with the assistant. With ROOMTONE_TOKEN set, you chat as that token's person."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        encoding = None if sys.stdin.isatty() else "utf-8-sig"
        sys.stdin.reconfigure(encoding=encoding, errors="replace", newline=None)
    with HubClient(hub_folder(config_file), url, own_token()) as hub:
        talk = _Talk(hub, session, room, _read_picture(picture) if picture else None)
        if words:
            talk.say(" ".join(words))
        elif sys.stdin.isatty():
            talk.converse()
        else:
            for line in filter(str.strip, sys.stdin):
                talk.say(line)


@dataclass
class _Talk:
    hub: HubClient
    session: str
    room: str | None
    picture: str | None  # in base64, until it is sent

    def converse(self) -> None:
        with suppress(ImportError):  # some builds of Python lack it
            import readline  # noqa: F401  it gives `input` editing, and a history that is not saved
        self._resume(self.session)
        while True:
            try:
                if (line := input(PROMPT).strip()) in ("/quit", "/exit"):
                    return
                if line.startswith("/"):
                    self._obey(*line.split(maxsplit=1))
                elif line:
                    self.say(line)
            except KeyboardInterrupt:
                print()
            except EOFError:
                print()
                return
            except Failure as failure:
                print(printable_lines(str(failure)), file=sys.stderr)

    def say(self, text: str) -> None:
        """Leaving early closes the request, and the hub then closes the LLM's."""
        body = {"text": text, "session": self.session, "room": self.room, "picture": self.picture}
        with closing(self.hub.chat(body)) as pieces:
            for piece in pieces:
                self.picture = None
                print(printable_lines(piece), end="", flush=True)
        print()

    def _obey(self, command: str, argument: str = "") -> None:
        if command == "/picture" and argument:
            self.picture = _read_picture(_typed_path(argument))
            print("Attached. What about it?")
        elif command == "/session" and argument:
            self._resume(argument)
        elif command == "/sessions":
            rows = (
                (one["session"], f"{datetime.fromisoformat(one['last_at']):%F %R}")
                for one in self.hub.sessions()
            )
            print_table(("Session", "Last used"), rows)
        elif command == "/clear":
            self.hub.delete_session(self.session)
            print("This session is empty now.")
        else:
            print(HELP)

    def _resume(self, session: str) -> None:
        for message in self.hub.session(session)[-MESSAGES_RECALLED:]:
            print(PROMPT * (message["role"] == "user") + printable_lines(message["text"]))
        self.session = session
        print(printable_lines(f'(Session "{session}". /help lists the commands.)'))


def _typed_path(typed: str) -> Path:
    """A file that is dragged into a terminal comes quoted, or with backslashes."""
    with suppress(ValueError):
        if not Path(typed).exists() and len(parts := shlex.split(typed)) == 1:
            typed = parts[0]
    return Path(os.path.expanduser(typed))  # noqa: PTH111  Path's raises for an unknown user


def _read_picture(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return base64.b64encode(checked_picture(file.read(MAX_PICTURE_BYTES + 1))).decode()
    except OSError as error:
        raise Failure(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
