import asyncio
import io
import sys
from functools import partial

import pytest

from roomtone.cli import main
from tests.kit.cli import Ran


@pytest.fixture
def command(capsys, monkeypatch):
    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as exited:
            main([*map(str, arguments)])
        return Ran(capsys.readouterr().out, exited.value.code)

    return run


@pytest.fixture
def beside_a_hub(command):
    return partial(asyncio.to_thread, command)
