"""Options that several subcommands share."""

import sys
from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The hub's config file, if not the usual one."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
ByBroker = Annotated[bool, typer.Option("--mqtt", help="Link it through the MQTT broker.")]


def ask_secret(prompt: str, twice: bool = False) -> str:
    """A secret is typed unseen or piped in. As an argument, the shell's history would keep it."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice)).strip()
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()
