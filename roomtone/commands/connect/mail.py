"""Check the mailboxes of the config file (docs/guide/mail.md)."""

import asyncio
from typing import Annotated

import typer

from roomtone.commands.connect.calendar import report
from roomtone.errors import Failure
from roomtone.options import ConfigFile, ask_secret
from roomtone_hub.config import load_config

app = typer.Typer()


@app.command()
def mail(
    config_file: ConfigFile = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the passwords.")] = False,
) -> None:
    """Check each mailbox in the config file, and ask for any password that it needs."""
    from roomtone_hub.connectors.mail.accounts import check_mailbox, forget_password

    config, statuses = load_config(config_file), []
    if not config.mailbox:
        raise Failure("The config file has no [[mailbox]]. See docs/guide/mail.md.")
    if forget:
        for one in config.mailbox:
            forget_password(one, config)
        print("Forgotten. Revoke the passwords with the services too.")
        return
    for one in config.mailbox:
        status, needs_password = asyncio.run(check_mailbox(one, config))
        if needs_password:
            password = ask_secret(f"The password of {one.username or one.address}, for {one.name}")
            status, _ = asyncio.run(check_mailbox(one, config, password))
        statuses.append(status)
    report(statuses)
