import logging
import subprocess
import sys

import pytest

from roomtone import cli
from roomtone.errors import Failure
from roomtone.logs import _OneLine
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.extras import install_advice
from roomtone_models.errors import ModelError

EXTRA_PACKAGES = ["numpy", "fastapi", "uvicorn", "filelock", "hassil", "zeroconf", "cryptography"]


def run_without(packages, *arguments):
    blocked = f"import sys; sys.modules.update(dict.fromkeys({packages}))"
    command = [sys.executable, "-c", f"{blocked}; import roomtone.cli as c; c.main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_help_and_version_import_no_library():
    packages = [*EXTRA_PACKAGES, "typer", "rich", "pydantic", "httpx"]
    assert "satellites" in run_without(packages, "--help").stdout
    assert run_without(packages, "--version").stdout.startswith("roomtone 0.")


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_listed_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([name, "--help"])
    assert f"roomtone {name}" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["ask", "turns", "satellites"])
def test_the_apis_clients_need_no_extra(name):
    assert run_without(EXTRA_PACKAGES, name, "--help").returncode == 0


def test_a_clone_that_was_pulled_but_not_installed_again_says_so():
    ran = run_without(["roomtone_hub"], "satellite")
    assert ran.stderr.startswith("Roomtone was upgraded, but not installed again.")


def test_a_missing_extra_is_named():
    ran = run_without(EXTRA_PACKAGES, "demo")
    assert ran.returncode == 1
    assert ran.stderr.startswith("This needs Roomtone's [hub] extra")


def test_the_advice_installs_from_where_roomtone_came(tmp_path):
    clone = tmp_path / "my clone"
    clone.mkdir()
    (pins := clone / "constraints.txt").touch()
    git = {"url": "ssh://example.org/r.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    for origin, ending in [
        (git, " 'roomtone[hub] @ git+ssh://example.org/r.git@abc'"),
        (git | {"url": "file:///r"}, " 'roomtone[hub] @ git+file://localhost/r@abc'"),
        ({"url": clone.as_uri(), "dir_info": {"editable": True}}, f"'{pins}' -e '{clone}[hub]'"),
        ({"url": (tmp_path / "deleted.whl").as_uri()}, " '.[hub]'"),
        ({}, " '.[hub]'"),
    ]:
        assert install_advice("hub", origin).endswith(ending)


def fail_with(monkeypatch, error):
    def run(*_):
        raise error

    monkeypatch.setattr(cli, "_run", run)
    cli.main(["serve"])


@pytest.mark.parametrize("kind", [Failure, StartupError, StoreError, ModelError])
def test_a_curable_error_is_only_its_message_even_from_a_task_group(monkeypatch, kind):
    for error in (kind("Do this."), ExceptionGroup("", [kind("Do this."), kind("Do this.")])):
        with pytest.raises(SystemExit, match=r"^Do this\.$"):
            fail_with(monkeypatch, error)


@pytest.mark.parametrize("bug", [KeyError(), ModuleNotFoundError(name="roomtone_hub.typo")])
def test_a_bug_keeps_its_traceback(monkeypatch, bug):
    with pytest.raises(ExceptionGroup):
        fail_with(monkeypatch, ExceptionGroup("", [Failure("Do this."), bug]))


def test_others_words_cannot_forge_a_log_line():
    record = logging.makeLogRecord({"msg": "%s", "args": ("a\nb\x1b[2J",), "levelno": logging.INFO})
    assert _OneLine().format(record).endswith("  a\\nb\\x1b[2J")
