import io
import sys
from typing import NamedTuple

import pytest

from roomtone.cli import main


class Ran(NamedTuple):
    out: str
    failure: str | int  # the message or status that it exited with; 0 if all went well


@pytest.fixture
def roomtone(tmp_path, capsys, monkeypatch):
    """Run a command on the house.toml in `tmp_path`."""

    def run(*arguments, typed=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        with pytest.raises(SystemExit) as exited:
            main([*arguments, "--config", str(tmp_path / "house.toml")])
        return Ran(capsys.readouterr().out, exited.value.code)

    return run
