"""Thousands of turns in a house where something is always breaking.

The hub, Mosquitto, Dovecot, a stand-in for go-librespot and 12 satellites are real processes, in
network, mount and process namespaces of their own. Each satellite has the real core, link and
dialler (poser.py), and four go through the broker. To fit the turns into minutes, all rooms talk at
once, and speech is a toy (toy_speech.py): no model is loaded. One room plays Spotify, and one plays
a folder and skips about in its queue.

Faults (faults.py) come one at a time, in seeded order, with 25 s of calm after every fifth. A
change of settings counts as one. Their timing against the turns is not repeatable, and a short run
misses some. The ledger is kept outside the hub, from what each loudspeaker says.

- `stuck`: a room that confirms no write, or whose music is not back at full level, within 30 s of a
  fault's end and the hub's being ready, or that is left in a call whose other end has died. Music
  that has stopped is asked for again.
- `lost_writes`: a list item, removal or reminder that was confirmed aloud, and is not so on disk
  after a last kill -9; a confirmed timer that never rang; or a confirmed email that never arrived.
- `repeated_actions`: a request that was confirmed, announced, stored or sent more than once. A ring
  is not counted: it repeats until it is known to have been heard.
- `unanswered_with_no_fault`: a request that got no answer within 10 s, all of them calm.
- `lights_wrong`, `fans_wrong`: one that, straight after a confirmed command, is not as was said.
- `calendar_wrong`: an account of tomorrow that lacks the calendar's daily event.
- `mail_wrong`: a reading of the latest email that lacks its subject.
- `growth`: of the hub over the last 40% of the turns, in which it is neither killed nor built
  again. Both ends are taken with the house at rest, and after each fault has come once.
  `objects_a_turn` counts those that Python's collector follows, so it shows a leak that is too
  small for `resident_mib`. The cache of speech is scaled down with the toy replies. Below 2,000
  turns, other caches are still filling.
- `growth_by_settings`: the same, over several changes of settings in a row.

A killed process loses nothing that the kernel holds, so this does not test the disk's own syncing.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.chaos.programs import faketime_library
from roomtone.errors import Failure

UNSHARE = ("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
PACKAGES = {"unshare": "util-linux", "ip": "iproute2", "tc": "iproute2", "mosquitto": "mosquitto"}
PACKAGES |= {"dovecot": "dovecot-imapd"}

app = typer.Typer(add_completion=False)


@app.command()
def chaos(
    turns: Annotated[int, typer.Option(min=100, help="About 250 fit in a minute.")] = 2000,
    seed: Annotated[int, typer.Option(help="For the faults and the requests.")] = 0,
    logs: Annotated[Path | None, typer.Option(help="Keep the programs' logs here.")] = None,
    data: Annotated[Path | None, typer.Option(help="Not used: it needs no recordings.")] = None,
) -> None:
    """Count what a house loses, repeats or never recovers from. Needs Linux and root."""
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    _check_machine(path)
    with tempfile.TemporaryDirectory(prefix="roomtone-chaos-") as folder:
        inside = (sys.executable, "-m", "benchmarks.chaos.trial", folder, str(turns), str(seed))
        # When the first process of a namespace ends, the kernel ends all the others.
        command = ["setpriv", "--pdeathsig", "KILL", *UNSHARE, *inside]
        ended = subprocess.run(command, env=os.environ | {"PATH": path}, check=False)
        if logs and Path(folder, "logs").exists():
            shutil.copytree(Path(folder, "logs"), logs, dirs_exist_ok=True)
    raise typer.Exit(ended.returncode)


def _check_machine(path: str) -> None:
    if sys.platform != "linux" or os.geteuid():
        raise Failure("This needs Linux and root, to make its own networks and disk. Use sudo.")
    missing = {package for name, package in PACKAGES.items() if not shutil.which(name, path=path)}
    if not faketime_library():
        missing.add("faketime")
    if missing:
        raise Failure(f"Programs are missing. Run `apt install {' '.join(sorted(missing))}`.")
    if not all(map(importlib.util.find_spec, ("aiohttp", "aiomqtt", "aiosmtpd"))):
        raise Failure("This needs aiosmtpd, and the extras `mqtt` and `home-assistant`.")
    tried = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True, check=False)
    if tried.returncode:
        raise Failure(f"This machine allows no namespaces, as in a container: {tried.stderr}")
