import plistlib
import subprocess
import sys

import pytest

from tests.kit.quiet_hub import write_config


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """A home of our own, with service managers that only note what they were asked."""
    for program in ("systemctl", "launchctl"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho {program} "$@" >> {tmp_path}/calls\n')
        (tmp_path / program).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "calls"


@pytest.fixture
def config(tmp_path):
    folder = tmp_path / '100% "my" $HOME'
    folder.mkdir()
    return write_config(folder)


@pytest.mark.needs("systemd-analyze")
def test_systemd_reads_the_unit_as_it_was_meant(command, calls, config, tmp_path):
    assert "enable-linger" in command("service", "install", "--config", config).out
    unit = tmp_path / "config/systemd/user/roomtone-hub.service"
    assert "systemctl --user enable roomtone-hub.service" in calls.read_text()

    verify = ["env", "SYSTEMD_LOG_LEVEL=debug", "systemd-analyze", "verify", unit]
    verified = subprocess.run(verify, capture_output=True, text=True, check=True)
    (line,) = [line for line in verified.stdout.splitlines() if "Command Line" in line]
    assert '100% \\"my\\" \\$\\$HOME/house.toml' in line  # "$$" becomes "$" as it starts

    assert not command("service", "uninstall").failure
    assert not unit.exists()
    assert "disable --now roomtone-hub.service" in calls.read_text()


def test_a_mac_gets_an_agent_whose_command_runs(command, calls, config, tmp_path, monkeypatch):
    with monkeypatch.context() as on_a_mac:
        on_a_mac.setattr(sys, "platform", "darwin")
        command("service", "install", "--config", config)
    agent = tmp_path / "Library/LaunchAgents/local.roomtone.hub.plist"
    arguments = plistlib.loads(agent.read_bytes())["ProgramArguments"]
    assert arguments[-2:] == ["--config", str(config)]
    assert b"Run the hub" in subprocess.check_output([*arguments, "--help"], cwd=tmp_path)
    assert calls.read_text().splitlines()[-1].endswith(str(agent))


def test_a_mistake_in_the_config_installs_nothing(command, calls, config):
    config.write_text("timezon = 1")
    assert "timezone" in command("service", "install", "--config", config).failure
    assert not calls.exists()


def test_a_service_that_could_never_start_is_not_installed(command, calls, config, monkeypatch):
    assert "[broker]" in command("service", "install", "broker", "--config", config).failure
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    assert "[satellite] extra" in command("service", "install", "satellite").failure
    assert not calls.exists()
