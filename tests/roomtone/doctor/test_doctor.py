import asyncio
import json
import os
import re
import socket
import sys
import time
from functools import partial

import pytest

from benchmarks.scratch_house import free_port
from benchmarks.scripted_llm import Say, ScriptedLlm
from roomtone.doctor import clock, speech
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.linux.identity import Identity
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, paired_satellite, quiet_hub, write_config
from tests.kit.rooms import until


@pytest.fixture
def doctor(command, tmp_path, monkeypatch):
    """Return the findings by name. Only those that ask for it load the models."""
    monkeypatch.setattr(clock, "has_network_time", lambda: True)

    def run(models=False):
        with monkeypatch.context() as patch:
            if not models:
                patch.setattr(speech, "check_speech", lambda _: [])
            options = ["--config", tmp_path / "house.toml", "--settings", tmp_path / "pi.toml"]
            ran = command("doctor", "--json", *options)
        found = [json.loads(line) for line in ran.out.splitlines()]
        assert ran.failure == any(one["ok"] is False for one in found)
        return {one["name"]: one for one in found}

    return run


def failures(findings):
    return {name: one["detail"] for name, one in findings.items() if one["ok"] is False}


@pytest.mark.real_time
async def test_a_well_hub_passes_with_its_real_models(doctor, tmp_path):
    async with ScriptedLlm("OK.", {"colour": "green"}) as llm:
        model = f'[[assistant.model]]\nurl = "{llm.url}"\nname = "scripted"\nkeep_warm = false'
        async with (
            quiet_hub(tmp_path, EMPTY_HOUSE + model) as hub,
            paired_satellite(await hub.pairing.invite("den")),
        ):
            found = await asyncio.to_thread(doctor, models=True)
    assert not failures(found)
    for name in ("Hub", "Database", "Clock", "Speech models", "LLM scripted", "Satellite den"):
        assert found[name]["ok"]


@pytest.mark.real_time
async def test_each_ailing_part_of_a_running_house_gets_its_cure(doctor, tmp_path):
    async with ScriptedLlm(Say(status=500)) as llm:
        parts = f"""
        mqtt = {{ host = "127.0.0.1", port = {free_port()} }}
        music = {{ folder = "unplugged" }}
        assistant = {{ model = [{{ url = "{llm.url}", name = "big", keep_warm = false }}] }}
        """
        async with (
            quiet_hub(tmp_path, EMPTY_HOUSE + LIGHTS + parts) as hub,
            paired_satellite(await hub.pairing.invite("den"), fault="The microphone is silent"),
            paired_satellite(await hub.pairing.invite("loft"), signal_dbm=-85),
        ):
            async with paired_satellite(await hub.pairing.invite("shed")):
                pass
            await until(lambda: "shed" not in {link.name for link in hub.switchboard.links()})
            failed = failures(await asyncio.to_thread(doctor))
    assert "tls = false" in failed.pop("MQTT broker")
    assert "unplugged" in failed.pop("Music folder")
    assert "connect llm" in failed.pop("LLM big")
    assert "satellite check" in failed.pop("Satellite den")
    assert "access point" in failed.pop("Satellite loft")
    assert "firewall" in failed.pop("Satellite shed")
    (stock,) = failed.values()
    assert "its address" in stock


def test_it_finds_why_a_hub_cannot_start(doctor, tmp_path):
    (tmp_path / "data").mkdir()
    (database := tmp_path / "data/roomtone.db").write_text("not a database, " * 100)
    os.utime(database, (time.time() + 86_400,) * 2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        house = EMPTY_HOUSE.replace("{ port = 0 }", f"{{ port = {taken.getsockname()[1]} }}")
        write_config(tmp_path, house + 'speech.voice = "lost.onnx"\nwake_word.model = "hey_you"')
        failed = failures(doctor(models=True))
    assert "roomtone serve" in failed["Hub"]
    assert "roomtone restore" in failed["Database"]
    assert "set-ntp" in failed["Clock"]
    assert "Stop the program" in failed["Port [http]"]
    assert "lost.onnx" in failed["Speech models"]
    assert "hey_jarvis" in failed["Other models"]


def test_a_mistake_in_the_config_is_a_finding(doctor, tmp_path):
    write_config(tmp_path, 'unit = "metric"')
    assert 'did you mean "units"' in failures(doctor())["Config"]


def test_a_satellite_checks_its_sound_and_the_way_to_its_hub(doctor, tmp_path):
    write_config(tmp_path)
    (tmp_path / "pi.toml").write_text('microphone = "No Such Thing"')
    invitation = Invitation("ab" * 32, "cd" * 16, "127.0.0.1", free_port())
    Identity.from_invitation(invitation, tmp_path / "pi.pairing")
    failed = failures(doctor())
    assert re.search("No Such Thing|libportaudio2", failed["Audio"])
    assert "firewall" in failed["Its hub"]


def test_a_cure_can_be_copied_from_a_narrow_terminal(command, tmp_path, monkeypatch):
    for package in ("ctranslate2", "sounddevice"):
        monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.setenv("COLUMNS", "60")
    doctor = partial(command, "doctor", "--settings", tmp_path / "pi.toml")
    shown, detail = doctor().out, json.loads(doctor("--json").out)["detail"]
    assert shown.startswith("FAIL Install ")
    assert re.search(".*pip install.*", detail)[0] in shown


def test_with_no_extra_it_names_the_one_to_install(command, tmp_path, monkeypatch):
    for package in ("ctranslate2", "sounddevice"):
        monkeypatch.setitem(sys.modules, package, None)
    ran = command("doctor", "--json", "--settings", tmp_path / "pi.toml")
    assert ran.failure
    assert "[hub] extra" in json.loads(ran.out)["detail"]
