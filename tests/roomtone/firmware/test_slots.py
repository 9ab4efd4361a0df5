"""main.py and update.py on the real interpreter and the chip's file system."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from roomtone_protocols.wire import update
from roomtone_satellite import bundle
from tests.roomtone.firmware.small_firmware import small_firmware, write_files

pytestmark = pytest.mark.needs("micropython")

BOARD = "import rig\ndef run(slot, updates):\n    rig.on_boot(slot, updates)\n"
NEVER_CONNECTS = """
import asyncio
async def wait():
    await asyncio.sleep(99)
def run(slot, updates):
    asyncio.run(wait())
"""


@pytest.fixture
def on_chip(tmp_path):
    def run(script, new_board=BOARD):
        wake_word = random.Random(0).randbytes(5000)
        files = bundle.lay_out(small_firmware("old", BOARD), wake_word, "slot_a")
        files["main.py"] = files["main.py"].replace(
            b"TRIAL_S = %d" % update.TRIAL_S, b"TRIAL_S = 0"
        )
        write_files(tmp_path / "old", files | {"slot_b/left/over.py": b"#" * 300})
        write_files(tmp_path / "new", small_firmware("new", new_board))
        ran = subprocess.run(
            [
                "micropython",
                "-X",
                "heapsize=16M",
                "-c",
                f"from rig import *\nflash = flashed(){script}",
            ],
            cwd=tmp_path,
            env={
                "MICROPYPATH": f"{Path(__file__).with_name('on_chip')}:.frozen",
                "PATH": os.environ["PATH"],
            },
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout.splitlines()

    return run


def test_a_power_cut_at_any_write_leaves_whole_firmware_that_can_be_updated(on_chip):
    after_cuts = on_chip("""
before = bytes(flash.data)
boot(flash, send)
boot(flash, confirm)
for number, cut in enumerate(after_each_cut(before, flash.writes)):
    first, second = boot(cut), boot(cut)
    if number % 10 == 0:
        boot(cut, send)
        assert boot(cut, confirm) == boot(cut) == "new"
    print(first, second)
""")
    assert len(after_cuts) > 200
    # Before the restart; with the trial begun, and cut short; and confirmed.
    assert set(after_cuts) == {"old old", "new old", "new new"}
    assert after_cuts[-1] == "new new"


@pytest.mark.parametrize(
    ("board", "reason"),
    [
        ("def run(:", "SyntaxError"),
        ("def run(slot, updates):\n    raise MemoryError('no room')", "MemoryError: no room"),
        ("def run(slot, updates):\n    pass", "it stopped"),
        (NEVER_CONNECTS, "not connected"),
    ],
)
def test_firmware_that_fails_its_trial_is_rolled_back_with_the_reason(on_chip, board, reason):
    script = """
boot(flash, send)
boot(flash)
assert machine.watchdog_ms
print(boot(flash, lambda updates: print(tell(updates, "query").data["failure"])))
"""
    *_, failure, version = on_chip(script, board)
    assert version == "old"
    assert reason in failure


@pytest.mark.parametrize(
    ("sending", "reason"),
    [
        ("spoil=lambda chunk: b'now' if chunk == b'new' else chunk", "version was damaged"),
        ("spoil=lambda chunk: chunk[:-1]", "was damaged"),
        ("{'../main.py': b''}", "outside its slot"),
        ("{'big': bytes(BLOCK * BLOCKS)}", "is full"),
    ],
)
def test_a_bad_transfer_is_never_booted_and_the_next_one_works(on_chip, sending, reason):
    refusal, *versions = on_chip(f"""
boot(flash, lambda updates: print(send(updates, {sending}).data["text"]))
print(boot(flash, send))
print(boot(flash))
""")
    assert reason in refusal
    assert versions == ["old", "new"]


def test_no_update_may_replace_the_old_firmware_during_a_trial(on_chip):
    assert on_chip("""
boot(flash, send)
boot(flash, lambda updates: print(send(updates).data["text"]))
print(boot(flash))
""") == ["it is still trying out the last update", "old"]


def test_ctrl_c_gives_the_prompt_with_the_watchdog_put_off(on_chip):
    [watchdog_ms] = on_chip("""
def interrupted(updates):
    machine.WDT(timeout=5000)
    machine.reset = lambda: print("it restarted")
    raise KeyboardInterrupt
boot(flash, interrupted)
print(machine.watchdog_ms)
""")
    assert int(watchdog_ms) >= 600_000
