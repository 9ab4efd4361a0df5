import errno
import subprocess
import sys

import huggingface_hub
import pytest

from roomtone_models.fetch import ModelError, download, fetched

# It stops halfway through its build, until it is given a line.
FETCHER = """
from roomtone_models.fetch import fetched

def build(folder):
    (folder / "first half").touch()
    print("building", flush=True)
    input()
    (folder / "second half").touch()

print("starting", flush=True)
print(sorted(path.name for path in fetched("maker/model", build).iterdir()))
"""


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    monkeypatch.setenv("ROOMTONE_MODELS", str(tmp_path))
    return tmp_path


def start_fetcher():
    pipe = subprocess.PIPE
    process = subprocess.Popen([sys.executable, "-c", FETCHER], stdin=pipe, stdout=pipe, text=True)
    assert process.stdout.readline() == "starting\n"
    return process


def write_weights(folder):
    (folder / "weights").write_text("whole")


def contents(folder):
    return [path.name for path in folder.iterdir()]


def test_a_fetched_model_is_never_built_again():
    folder = fetched("maker/model", write_weights)
    assert fetched("maker/model", lambda _: pytest.fail("fetched twice")) == folder
    assert (folder / "weights").read_text() == "whole"


def test_a_kill_midway_leaves_nothing_that_passes_for_the_model():
    with start_fetcher() as process:
        assert process.stdout.readline() == "building\n"
        process.kill()
    assert contents(fetched("maker/model", write_weights)) == ["weights"]


def test_a_full_disk_midway_names_the_cure_and_is_tried_again():
    def fill_the_disk(folder):
        (folder / "half").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ModelError, match=r"No space left.*ROOMTONE_MODELS"):
        fetched("maker/model", fill_the_disk)
    assert contents(fetched("maker/model", write_weights)) == ["weights"]


def test_two_processes_at_once_build_it_once():
    with start_fetcher() as first:
        assert first.stdout.readline() == "building\n"
        with start_fetcher() as second:
            outputs = [first.communicate("\n")[0], second.communicate("\n")[0]]
    assert outputs == ["['first half', 'second half']\n"] * 2


def test_a_failed_download_names_the_repository_and_the_cure(monkeypatch, models):
    def offline(*_, **__):
        raise ConnectionError("no route to host")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(ModelError, match=r"maker/model.*no route to host.*online"):
        download("maker/model", ["*"], models)
