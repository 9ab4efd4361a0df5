"""Give the hub a language model (docs/reference/assistant.md)."""

import asyncio
import math
from typing import Annotated

import typer
from pydantic import ValidationError

from roomtone.errors import Failure
from roomtone.options import ConfigFile, ask_secret
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import load_config
from roomtone_hub.config.assistant import ROUTER, Model
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.config.file import cure_in
from roomtone_hub.language.language import load_language

app = typer.Typer()

SLOW_MARGIN = 3  # a real prompt is longer than the check's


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
    from roomtone_hub.llm.connection import save_model, saved_model_file
    from roomtone_hub.llm.llm import REMOTE, stays_home

    config = load_config(config_file)
    if forget:
        saved_model_file(config).unlink(missing_ok=True)
        print("The saved models are forgotten. Restart the hub.")
        return
    if key and not url:
        raise Failure("Give the address of the server that the key is for.")
    settings: dict[str, object] = {"roles": role} if role else {}
    if key:
        settings["key"] = ask_secret("The API key")
    chosen = asyncio.run(_checked(asyncio.run(_chosen(url, model, settings))))
    save_model(config, chosen)
    if not stays_home(chosen):
        print(REMOTE)
    print(f"Saved as the {', '.join(chosen.roles)}. Restart the hub to use it.")


async def _chosen(url: str | None, name: str | None, settings: dict[str, object]) -> Model:
    from roomtone_hub.assistant import llm_discovery as finding
    from roomtone_hub.llm.llm import LlmFailed, is_cloud_model

    if url:
        server = _model(url if "://" in url else f"http://{url}", "any", settings)
        try:
            servers = {server.url: await finding.models_at(server.url, server.key)}
        except LlmFailed as why:
            raise Failure(f"Cannot use {server.url}: {why}.") from None
    elif not (servers := await finding.find_servers()):
        tried = ", ".join(f"{kind} at {at}" for kind, at in finding.USUAL_SERVERS.items())
        raise Failure(f"No LLM server answers (tried {tried}). Start one, or give its address.")
    offered = [(at, one) for at, names in servers.items() for one in names]
    names = [one for _, one in offered]
    if not offered:
        raise Failure(f"{', '.join(servers)} has no chat model. Download or load one there.")
    if name is None:
        offered = [(at, one) for at, one in offered if not is_cloud_model(one)]
        if not offered:
            raise Failure(
                f"There are only cloud models, which run outside your home: {', '.join(names)}. "
                "Download a local model, or choose one of those with --model."
            )
    # Ollama lists "llama3.2" as "llama3.2:latest".
    matching = [
        (at, one) for at, one in offered if name in (None, one, one.removesuffix(":latest"))
    ]
    if not matching:
        hint = did_you_mean(name or "", names) or "."
        raise Failure(f'There is no model "{name}"{hint} Models: {", ".join(names)}.')
    if len(matching) > 1:
        local = ", ".join(one for _, one in matching)
        print(f"Taking the first of {local}. Choose another with --model.")
    return _model(*matching[0], settings)


def _model(url: str, name: str, settings: dict[str, object]) -> Model:
    try:
        return Model.model_validate({"url": url, "name": name, **settings})
    except ValidationError as error:
        mistake = error.errors()[0]
        raise Failure(f"{mistake['loc'][0]}: {cure_in(Model, mistake)}") from None


async def _checked(model: Model) -> Model:
    from roomtone_hub.assistant import llm_discovery as finding
    from roomtone_hub.llm.llm import LlmFailed

    print(f"Checking {model.name} at {model.url}", flush=True)
    try:
        check = await finding.check(model)
    except LlmFailed as why:
        raise Failure(f"{why}. Nothing was saved.") from None
    print(f"Its first word came after {check.first_word_s:.1f} s.")
    roles = list(model.roles)
    if ROUTER in roles and not await finding.chooses_skills(
        model, assistant_wording(load_language())
    ):
        roles = [role for role in roles if role != ROUTER]
        print(
            "It does not choose the right skills, so it will not be asked to. A larger model may."
        )
    if not roles:
        raise Failure("That leaves it no role. Nothing was saved.")
    timeout_s = max(model.timeout_seconds, math.ceil(SLOW_MARGIN * check.first_word_s))
    return model.model_copy(update={"roles": roles, "timeout_seconds": timeout_s})
