"""The language models. Each is really asked, as the hub knows only how its last request went."""

import asyncio
from collections.abc import Iterator

from roomtone.doctor.finding import Finding
from roomtone_hub.assistant.llm_discovery import check
from roomtone_hub.config import Config
from roomtone_hub.config.assistant import ROUTER, Model
from roomtone_hub.llm.connection import models_of
from roomtone_hub.llm.endpoint import LlmFailed
from roomtone_hub.llm.llm import REMOTE, stays_home
from roomtone_hub.support.errors import StartupError


def check_llms(config: Config) -> Iterator[Finding]:
    try:
        models = models_of(config)
    except StartupError as error:
        yield Finding("LLM", False, str(error))
        return
    if not models and not config.assistant.agent:
        yield Finding("LLM", None, "None is set up. For conversation: `roomtone connect llm`.")
    for model in models:
        is_ok, detail = _try(model)
        where = "" if stays_home(model) else f" {REMOTE}"
        yield Finding(f"LLM {model.name}", is_ok, detail + where)


def _try(model: Model) -> tuple[bool, str]:
    try:
        first_word_s, fills_forms = asyncio.run(check(model))
    except LlmFailed as why:
        return False, f"{why}. Mend that, or choose another with `roomtone connect llm`."
    timing = f"Its first word came after {first_word_s:.1f} s."
    if first_word_s > model.timeout_seconds:
        return False, f"{timing} Raise its timeout_seconds, or use a smaller model."
    if ROUTER in model.roles and not fills_forms:
        return False, "It cannot fill in a form. Give the router's role to a larger model."
    return True, timing
