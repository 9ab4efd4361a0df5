"""One module a subcommand, each with a `typer.Typer` called `app`."""
