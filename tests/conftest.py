"""Async tests run on virtual time, unless they are marked `real_time`.

A fixture that returns an async context manager is entered for the test, in its own loop and task.
"""

import asyncio
import contextlib
import gc
import inspect
import logging
import os
import random
import shutil
import signal
import subprocess
from functools import partial
from unittest import mock

import psutil
import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from roomtone.logs import OUR_PACKAGES
from roomtone_hub.speech import local_engines
from roomtone_models.memory import release_freed_memory
from roomtone_models.piper import Piper
from tests.kit import tones
from tests.kit.cli import roomtone  # noqa: F401
from tests.kit.steady_time import run_on_steady_time

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis mixes in the constants of whatever is imported, so a test's examples would depend on
# which tests ran before it.
providers._get_local_constants = lambda: providers._local_constants

# Test processes share the cores, and threads that spin while they wait would starve each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# Most tests build a hub, and looking for garbage at the usual rate would be much of their time.
gc.set_threshold(50_000)

# A shell starts background jobs deaf to Ctrl-C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Begun last, one of these would keep its process at work long after the others have finished.
LONGEST = ("tests/satellite_sim/", "tests/satellite_firmware/", "tests/roomtone/firmware/")
MOST_GROWTH_BYTES = 200 * 2**20
GIVE_UP_AFTER_S = {asyncio.run: 180, run_on_steady_time: 24 * 3600}


def pytest_configure(config):
    config.addinivalue_line("markers", "real_time: run on the real clock, as other processes do")
    config.addinivalue_line("markers", "needs(*programs): skip where a system program is absent")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    """The collector counts objects, so it would leave a test's few, large models lying."""
    before = psutil.Process().memory_info().rss
    result = yield
    if psutil.Process().memory_info().rss > before + MOST_GROWTH_BYTES:
        gc.collect()
        release_freed_memory()
    return result


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")


@pytest.fixture(autouse=True, scope="module")
def _a_small_heap():
    """Free the last module's models, and spare the collector from ever rereading what remains."""
    gc.collect()
    gc.freeze()
    with mock.patch("gc.freeze"):  # the command line would freeze garbage too
        yield


@pytest.fixture(autouse=True, scope="session")
def _a_steady_voice():
    """Piper says a text differently each time, and Whisper mishears an odd take."""
    with mock.patch.object(local_engines, "Piper", partial(Piper, steady=True)):
        yield


@pytest.fixture(autouse=True)
def _logging_as_it_was():
    """A command that runs in this process sets logging up for good."""
    root = logging.getLogger()
    level, handlers = root.level, set(root.handlers)
    yield
    root.setLevel(level)
    for handler in set(root.handlers) - handlers:
        if type(handler) is logging.StreamHandler:
            root.removeHandler(handler)
    for package in OUR_PACKAGES:
        logging.getLogger(package).setLevel(logging.NOTSET)


@pytest.fixture
def warnings(caplog):
    return lambda: [record.getMessage() for record in caplog.records if record.levelno >= 30]


@pytest.fixture(autouse=True)
def _the_same_start():
    random.seed(0)
    tones.forget_words()


@pytest.fixture
def in_an_empty_network():
    """The words to put before a command, to give it a network namespace of its own."""
    prefix = ["unshare", "--net", "--map-root-user"]
    if not shutil.which("unshare") or subprocess.call([*prefix, "true"]):
        pytest.skip("unshare is not installed, or this user may not make a network namespace")
    return prefix


def _never_skipped_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI must run every test. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    # Fuzzed text reaches the log, and xdist cannot pass on half of a surrogate pair.
    report.sections = [
        (name, text.encode(errors="backslashreplace").decode()) for name, text in report.sections
    ]
    return _never_skipped_in_ci(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _never_skipped_in_ci((yield))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    run = asyncio.run if pyfuncitem.get_closest_marker("real_time") else run_on_steady_time

    async def scenario():
        async with asyncio.timeout(GIVE_UP_AFTER_S[run]), contextlib.AsyncExitStack() as stack:
            arguments = {}
            for name in inspect.signature(pyfuncitem.obj).parameters:
                value = pyfuncitem.funcargs[name]
                if isinstance(value, contextlib.AbstractAsyncContextManager):
                    value = await stack.enter_async_context(value)
                arguments[name] = value
            await pyfuncitem.obj(**arguments)

    run(scenario())
    return True
