"""`roomtone token`: give each person a token of their own (docs/reference/api.md)."""

import sys
from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.listing import print_table
from roomtone.options import ConfigFile, person_named
from roomtone_hub.config import load_config
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.store.tokens import PersonTokens

app = typer.Typer(no_args_is_help=True, help="A person's token reaches chat and their own memory.")

Person = Annotated[str, typer.Argument(metavar="NAME", help="The person's name.")]


@app.command()
def add(name: Person, config_file: ConfigFile = None) -> None:
    """Print a new token for a person. A running hub takes it at once."""
    print(PersonTokens(load_config(config_file).data_dir).add(person_named(name)))
    print("Keep it now: only its hash is stored.", file=sys.stderr)


@app.command("list")
def list_(config_file: ConfigFile = None) -> None:
    """Show who has a token."""
    config = load_config(config_file)
    if holders := PersonTokens(config.data_dir).holders():
        rows = ((one.person, f"{one.added_at.astimezone(config.zone):%F %R}") for one in holders)
        print_table(("Person", "Added"), rows)
    else:
        print("Nobody has a token. Add one with `roomtone token add NAME`.")


@app.command()
def revoke(name: Person, config_file: ConfigFile = None) -> None:
    """Revoke all of a person's tokens, at once. Their memories stay."""
    tokens, person = PersonTokens(load_config(config_file).data_dir), person_named(name)
    try:
        count = tokens.revoke(person)
    except OSError as error:
        raise Failure(f"Cannot remove {error.filename}: {error.strerror}.") from None
    if not count:
        hint = did_you_mean(person, (one.person for one in tokens.holders())) or "."
        raise Failure(f'"{person}" has no token{hint}')
    print(f"Revoked {count} token{'s' * (count > 1)}.")
