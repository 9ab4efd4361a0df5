import json
import os
import subprocess
import sys
import tomllib

import pytest

from roomtone_hub.web.asking import MAX_TEXT_LENGTH
from tests.kit.paths import ROOT
from tests.kit.quiet_hub import write_config


@pytest.fixture
def dry_run(roomtone, tmp_path):
    write_config(tmp_path)
    return lambda *more, **options: roomtone(
        "ask", "--dry-run", "--room", "Kitchen", *more, **options
    )


def test_a_users_own_modules_take_the_place_of_none_of_ours(tmp_path):
    for name in ("hub", "models", "protocols", "satellite_firmware", "satellite_sim"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('not ours')")
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    packages = [ROOT / one for one in wheel["targets"]["wheel"]["packages"]]
    assert all(one.name.startswith("roomtone") for one in packages)
    path = os.pathsep.join(map(str, [tmp_path, *(one.parent for one in packages)]))

    def ask(config):
        command = [sys.executable, "-m", "roomtone", "ask", "--dry-run", "--config", config]
        command += ["--room", "kitchen", "turn on the ceiling"]
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.run(command, capture_output=True, text=True, env=environment)

    assert ask(write_config(tmp_path)).stdout == "Turned on the Ceiling.\n"
    assert ask(tmp_path / "missing.toml").stderr.startswith("Cannot read")


def test_each_line_is_taken_alone_and_nothing_is_written(dry_run, tmp_path):
    asked = b"is the ceiling on\n"
    ran = dry_run("--json", typed=asked + b"turn on the lights\n" + asked)
    before, command, after = map(json.loads, ran.out.splitlines())
    assert list(command) == ["text", "reply", "steps"]
    assert command["steps"] == [{"intent": "lights.on", "targets": ["Ceiling"]}]
    assert before == after
    assert [path.name for path in tmp_path.iterdir()] == ["house.toml"]


def test_every_line_gets_exactly_one_line(dry_run):
    too_long = "a" * (MAX_TEXT_LENGTH + 1)
    typed = f"\ufeffstop\r\n\n \none\u2028two\x0c\n{too_long}\n".encode() + b"\xff\nstop"
    ran = dry_run("--json", typed=typed)
    texts = [json.loads(line)["text"] for line in ran.out.splitlines()]
    assert texts == ["stop", "", " ", "one\u2028two\x0c", too_long, "\ufffd", "stop"]
    assert ran.failure.startswith("Line 5: That is over")
    assert len(dry_run(typed=typed).out.splitlines()) == len(texts)


@pytest.mark.parametrize("now", ["2027-07-01T15:20", "2027-07-01T14:20Z"])
def test_now_is_the_time_in_the_house(dry_run, now):
    assert "3:20" in dry_run("--now", now, "what", "time", "is", "it").out


def test_mistakes_are_explained(dry_run, roomtone):
    assert "Write it like" in dry_run("--now", "noon", "stop").failure
    assert "Rooms: kitchen, study" in dry_run("--room", "shed", "stop").failure
    assert "only with --dry-run" in roomtone("ask", "--room", "a", "--now", "2027-01-01").failure
