import os

import pytest

from roomtone_hub.store import private_files
from roomtone_satellite.linux import private_file


@pytest.mark.parametrize(("module", "content"), [(private_files, b"new"), (private_file, "new")])
def test_the_content_and_then_its_name_reach_the_disk(tmp_path, monkeypatch, module, content):
    path, synced = tmp_path / "secret", []
    monkeypatch.setattr(
        os, "fsync", lambda one: synced.append((os.fstat(one).st_ino, path.exists()))
    )
    module.write_private(path, content)
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]
