"""Finding an LLM server on this machine, and checking that one of its models can do the job."""

import asyncio
from contextlib import aclosing
from typing import Literal, NamedTuple

import httpx
from pydantic import BaseModel, SecretStr, ValidationError

from roomtone_hub.config.assistant import ROUTER, TALKER, Model
from roomtone_hub.language.language import Wording
from roomtone_hub.llm.endpoint import LlmFailed, authorization, check_status, new_client
from roomtone_hub.llm.llm import Llm

USUAL_SERVERS = {
    "Ollama": "http://127.0.0.1:11434/v1",
    "LM Studio": "http://127.0.0.1:1234/v1",
    "llama.cpp": "http://127.0.0.1:8080/v1",
}
LIST_WITHIN_S = 5
LOAD_WITHIN_S = 120
_NOT_FOR_CHAT = ("embed", "minilm", "rerank", "bge-", "whisper")


class Check(NamedTuple):
    first_word_s: float  # once it is loaded
    fills_forms: bool


class _Listed(BaseModel):
    id: str


class _List(BaseModel):
    data: list[_Listed] | None  # Ollama gives null for none


class _Form(BaseModel):
    colour: Literal["red", "green", "blue"]


class _Choice(BaseModel):
    skill: Literal["none", "weather", "news"]


async def models_at(url: str, key: SecretStr | None = None) -> list[str]:
    """The names of its chat models. Raises `LlmFailed`."""
    try:
        async with asyncio.timeout(LIST_WITHIN_S), new_client() as client:
            response = await client.get(f"{url}/models", headers=authorization(key))
        check_status(response)
        names = [one.id for one in _List.model_validate_json(response.content).data or ()]
    except (httpx.HTTPError, TimeoutError):
        raise LlmFailed("it cannot be reached; check that its server is running") from None
    except ValidationError:
        raise LlmFailed("it is not an OpenAI-compatible API") from None
    return [name for name in names if not any(part in name.lower() for part in _NOT_FOR_CHAT)]


async def find_servers() -> dict[str, list[str]]:
    """The models of each usual server that answers, by its address."""
    urls = list(USUAL_SERVERS.values())
    answers = await asyncio.gather(*map(models_at, urls), return_exceptions=True)
    return {url: names for url, names in zip(urls, answers, strict=True) if isinstance(names, list)}


async def check(model: Model) -> Check:
    """Raises `LlmFailed` if it cannot even talk."""
    clock = asyncio.get_running_loop().time
    async with Llm.running([_on_trial(model)]) as llm:
        await llm.complete(TALKER, [{"role": "user", "content": "Say OK."}])
        asked_at = clock()
        async with aclosing(llm.stream(TALKER, [{"role": "user", "content": "Say hi."}])) as pieces:
            await anext(pieces)
        first_word_s = clock() - asked_at
        try:
            await llm.fill(ROUTER, _Form, [{"role": "user", "content": "What colour is grass?"}])
        except LlmFailed:
            return Check(first_word_s, fills_forms=False)
    return Check(first_word_s, fills_forms=True)


async def chooses_skills(model: Model, wording: Wording) -> bool:
    """A server can force any model to fill in a form, but a tiny one sends all to one skill."""
    trial = wording.data["router_trial"]
    orders = {"role": "system", "content": wording.phrase("router", skills=trial["skills"])}
    async with Llm.running([_on_trial(model)]) as llm:
        for text, skill in trial["requests"].items():
            request = {"role": "user", "content": wording.phrase("last", text=text)}
            try:
                if (await llm.fill(ROUTER, _Choice, [orders, request])).skill != skill:
                    return False
            except LlmFailed:
                return False
    return True


def _on_trial(model: Model) -> Model:
    return model.model_copy(update={"roles": [TALKER, ROUTER], "timeout_seconds": LOAD_WITHIN_S})
