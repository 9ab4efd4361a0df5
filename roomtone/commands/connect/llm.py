"""Give the hub a language model (docs/reference/assistant.md)."""

from typing import Annotated

import typer

from roomtone.errors import Failure
from roomtone.options import ConfigFile, ask_secret
from roomtone.saving import checking, save
from roomtone_hub.config import load_config
from roomtone_hub.config.assistant import Model
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.language.language import load_language

app = typer.Typer()


@app.command()
def llm(
    url: Annotated[str | None, typer.Argument(help="Without it, look on this machine.")] = None,
    model: Annotated[str | None, typer.Option(help="By default, its first local one.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="Repeat it for several.")] = None,
    key: Annotated[bool, typer.Option("--key", help="Ask for the server's API key.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Remove the saved models.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Find an Ollama, LM Studio or llama.cpp server, check a model, and save it."""
    from roomtone_hub.settings.connecting.llm import forgetting, offered_models, try_model

    config = load_config(config_file)
    if forget:
        return save(forgetting(config))
    settings: dict[str, object] = {"roles": role} if role else {}
    if key:
        settings["key"] = ask_secret("The API key") if url else ""  # refused below, without one
    chosen = _chosen(checking(offered_models(url, settings)), model)
    print(f"Checking {chosen.name} at {chosen.url}", flush=True)
    return save(checking(try_model(config, chosen, load_language())))


def _chosen(offered: list[Model], name: str | None) -> Model:
    from roomtone_hub.llm.llm import is_cloud_model

    names = [one.name for one in offered]
    if name is None and not (offered := [one for one in offered if not is_cloud_model(one.name)]):
        raise Failure(
            f"There are only cloud models, which run outside your home: {', '.join(names)}. "
            "Download a local model, or choose one of those with --model."
        )
    # Ollama lists "llama3.2" as "llama3.2:latest".
    matching = [x for x in offered if name in (None, x.name, x.name.removesuffix(":latest"))]
    if not matching:
        hint = did_you_mean(name or "", names) or "."
        raise Failure(f'There is no model "{name}"{hint} Models: {", ".join(names)}.')
    if len(matching) > 1:
        local = ", ".join(one.name for one in matching)
        print(f"Taking the first of {local}. Choose another with --model.")
    return matching[0]
