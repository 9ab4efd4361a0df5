"""A language model (docs/reference/assistant.md)."""

import math
from collections.abc import Mapping
from functools import partial

from pydantic import ValidationError

from roomtone_hub.assistant import llm_discovery as finding
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import Config
from roomtone_hub.config.assistant import ROUTER, Model
from roomtone_hub.config.file import cure_in
from roomtone_hub.language.language import Language
from roomtone_hub.llm.connection import save_model, saved_model_file
from roomtone_hub.llm.llm import REMOTE, LlmFailed, stays_home
from roomtone_hub.settings.change import Change
from roomtone_hub.settings.refusals import Refused

SLOW_MARGIN = 3  # a real prompt is longer than the check's


async def offered_models(url: str | None, settings: Mapping[str, object]) -> list[Model]:
    """Those at `url`, or else at the usual servers on this machine. Each has the `settings`."""
    if url:
        server = model_at(url, "any", settings)
        try:
            servers = {server.url: await finding.models_at(server.url, server.key)}
        except LlmFailed as why:
            raise Refused(f"Cannot use {server.url}: {why}.") from None
    elif "key" in settings:
        raise Refused("Give the address of the server that the key is for.")
    elif not (servers := await finding.find_servers()):
        tried = ", ".join(f"{kind} at {at}" for kind, at in finding.USUAL_SERVERS.items())
        raise Refused(f"No LLM server answers (tried {tried}). Start one, or give its address.")
    if not any(servers.values()):
        raise Refused(f"{', '.join(servers)} has no chat model. Download or load one there.")
    return [model_at(at, name, settings) for at, names in servers.items() for name in names]


def model_at(url: str, name: str, settings: Mapping[str, object]) -> Model:
    url = url if "://" in url else f"http://{url}"
    try:
        return Model.model_validate({"url": url, "name": name, **settings})
    except ValidationError as error:
        mistake = error.errors()[0]
        raise Refused(f"{mistake['loc'][0]}: {cure_in(Model, mistake)}") from None


async def try_model(config: Config, model: Model, language: Language) -> Change:
    """It gets those of its roles that it is up to, and time enough to answer."""
    try:
        check = await finding.check(model)
    except LlmFailed as why:
        raise Refused(f"{why}. Nothing was saved.") from None
    notes, roles = [f"Its first word came after {check.first_word_s:.1f} s."], list(model.roles)
    if ROUTER in roles and not await finding.chooses_skills(model, assistant_wording(language)):
        roles = [role for role in roles if role != ROUTER]
        notes.append(
            "It does not choose the right skills, so it will not be asked to. A larger model may."
        )
    if not roles:
        raise Refused(f"{notes[-1]} That leaves it no role. Nothing was saved.")
    if not stays_home(model):
        notes.append(REMOTE)
    timeout_s = max(model.timeout_seconds, math.ceil(SLOW_MARGIN * check.first_word_s))
    model = model.model_copy(update={"roles": roles, "timeout_seconds": timeout_s})
    summary = f"Saved {model.name} as the {', '.join(roles)}"
    return Change(
        summary, (), [saved_model_file(config)], partial(save_model, config, model), notes
    )


def forgetting(config: Config) -> Change:
    file = saved_model_file(config)
    return Change("Forgot the saved models", (), [file], partial(file.unlink, missing_ok=True))
