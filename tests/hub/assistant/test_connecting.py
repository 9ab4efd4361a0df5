import asyncio
import re
import stat
import tomllib

import pytest
from typer.testing import CliRunner

from benchmarks.scripted_llm import Say, ScriptedLlm
from roomtone.commands.connect.llm import app
from roomtone.errors import Failure
from roomtone_hub.assistant.personas import Persona
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import Config, load_config
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import models_of, saved_model_file
from roomtone_hub.support.toml_file import ConfigError
from tests.kit.paths import ROOT

pytestmark = pytest.mark.real_time


def rightly(ask):
    return {
        "skill": assistant_wording(load_language())
        .data["router_trial"]["requests"]
        .get(ask.last.partition(": ")[2])
    }


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "house.toml").write_text('data_dir = "data"\ntimezone = "UTC"\n')
    return file


async def connect(file, *arguments, typed=None):
    arguments = [*arguments, "--config", str(file)]
    run = await asyncio.to_thread(CliRunner().invoke, app, arguments, typed, catch_exceptions=False)
    return run.output


async def test_a_server_on_a_usual_port_is_found_checked_and_saved(file, usual_servers):
    async with ScriptedLlm() as stopped:
        pass
    async with ScriptedLlm(fill=rightly, names=["nomic-embed-text", "big:latest", "small"]) as llm:
        usual_servers |= {"Ollama": stopped.url, "LM Studio": llm.url}
        assert "first of big:latest, small" in await connect(file)
    (model,) = models_of(load_config(file))
    assert (model.url, model.name, model.roles[0]) == (llm.url, "big:latest", "router")

    await connect(file, "--forget")
    assert models_of(load_config(file)) == []


async def test_a_model_takes_over_only_the_roles_that_it_is_connected_for(file):
    async with ScriptedLlm(fill=rightly, names=["old", "eyes", "new"]) as llm:
        await connect(file, llm.url)
        await connect(file, llm.url, "--model", "eyes", "--role", "vision")
        await connect(file, llm.url, "--model", "new", "--role", "talker")

    assert {model.name: model.roles for model in models_of(load_config(file))} == {
        "old": ["router", "researcher"],
        "eyes": ["vision"],
        "new": ["talker"],
    }


@pytest.mark.parametrize("choice", ["Weather!", {"skill": "weather"}, {"skill": "none"}])
async def test_a_key_is_kept_private_and_a_model_that_cannot_choose_is_no_router(file, choice):
    async with ScriptedLlm(fill=choice) as llm:
        output = await connect(file, f"127.0.0.1:{llm.port}", "--key", typed="sesame\n")
    (model,) = models_of(config := load_config(file))

    assert (model.key.get_secret_value(), model.roles) == ("sesame", ["talker", "researcher"])
    assert stat.S_IMODE(saved_model_file(config).stat().st_mode) == 0o600
    assert "sesame" not in output


@pytest.mark.parametrize(
    ("server", "arguments", "cause"),
    [
        ({"talk": Say(reasoning="Hmm.")}, [], "only reasoning"),
        ({"names": []}, [], "has no chat model"),
        ({}, ["--model", "scriptd"], 'did you mean "scripted"'),
        ({}, ["--role", "talkr"], 'did you mean "talker"'),
    ],
)
async def test_what_fails_is_named_and_nothing_is_saved(file, server, arguments, cause):
    async with ScriptedLlm(**server) as llm:
        with pytest.raises(Failure, match=cause):
            await connect(file, f"{llm.url}/chat/completions", *arguments)
    assert models_of(load_config(file)) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('[[assistant.model]]\nname = "a"\nurl = "tower:1"', "model]] number 1, url: is not a web"),
        ('[[assistant.model]]\nname = "a"\nulr = "x"', 'unknown key; did you mean "url"'),
        ('[assistant.model]\nname = "a"', "under the heading [[assistant.model]]"),
        ('[assistant.agent]\nkind = "mcp"', '[assistant] agent: an agent of the kind "mcp" needs'),
        ('[assistant.agent]\nkind = "opnclaw"', "[assistant.agent] kind: must be"),
    ],
)
def test_a_mistake_in_the_settings_is_named(file, settings, message):
    file.write_text(file.read_text() + settings)
    with pytest.raises(ConfigError, match=re.escape(message)):
        load_config(file)


def test_the_settings_in_the_docs_are_valid():
    docs = (ROOT / "docs/reference/assistant.md").read_text()
    examples = list(map(tomllib.loads, re.findall(r"```toml\n(.*?)```", docs, re.DOTALL)))
    kinds = [type((Config if "assistant" in one else Persona)(**one)) for one in examples]
    assert kinds == [Config, Persona, Config, Config]


async def test_a_cloud_model_is_taken_only_by_name_and_is_called_remote(file):
    async with ScriptedLlm(fill=rightly, names=["big:120b-cloud", "kimi:cloud"]) as llm:
        with pytest.raises(Failure, match="only cloud models"):
            await connect(file, llm.url)
        assert not llm.requests

        llm.names.append("small")
        assert "remote" not in await connect(file, llm.url)
        assert [model.name for model in models_of(load_config(file))] == ["small"]
        assert "remote" in await connect(file, llm.url, "--model", "kimi:cloud")
