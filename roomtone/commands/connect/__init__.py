"""`roomtone connect`: set up an outside service."""

import typer

from roomtone.commands.connect import calendar, devices, llm, mail, mcp, spotify, telegram

app = typer.Typer(no_args_is_help=True)
app.add_typer(devices.app)
app.add_typer(llm.app)
app.add_typer(telegram.app)
app.add_typer(spotify.app)
app.add_typer(calendar.app)
app.add_typer(mail.app)
app.add_typer(mcp.app)
