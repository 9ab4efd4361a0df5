"""Options that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The hub's config file, if not the usual one."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
ByBroker = Annotated[bool, typer.Option("--mqtt", help="Link it through the MQTT broker.")]
