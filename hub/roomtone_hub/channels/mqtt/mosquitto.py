"""Running Mosquitto on Roomtone's files, and reloading it whenever a login comes or goes."""

import asyncio
import logging
import os
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from roomtone_hub.channels.mqtt.broker_files import ACL_FILE, KEY_FILE, PASSWORDS_FILE, BrokerFiles
from roomtone_hub.config import Broker
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.ports import listening_socket
from roomtone_hub.support.processes import die_with_parent
from roomtone_hub.support.tasks import Tasks
from roomtone_protocols.wire.mqtt import MAX_PACKET_BYTES

log = logging.getLogger(__name__)

CONFIG_FILE = "mosquitto.conf"
LOOK_EVERY_S = 0.1
_DAEMON_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")  # seldom on a user's PATH


@asynccontextmanager
async def running_mosquitto(
    settings: Broker, data_dir: Path
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Yield the broker once it is listening."""
    program = _find_mosquitto()
    listening_socket("broker", settings.host, settings.port).close()  # for its clearer errors
    folder = (await asyncio.to_thread(BrokerFiles, data_dir)).folder
    await asyncio.to_thread(write_private, folder / CONFIG_FILE, _config(settings).encode())
    loaded = _version(folder / PASSWORDS_FILE)
    # An orphan would hold the port, and go on admitting satellites that have been revoked.
    process = await asyncio.create_subprocess_exec(
        *die_with_parent(program), "-c", CONFIG_FILE, cwd=folder, stderr=asyncio.subprocess.PIPE
    )
    try:
        assert process.stderr
        await _until_running(process.stderr)  # until then, the signal to reload would kill it
        async with aclosing(Tasks()) as tasks:
            tasks.start(_relay(process.stderr))
            tasks.start(_keep_reloading(process, folder / PASSWORDS_FILE, loaded))
            yield process
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


def _find_mosquitto() -> str:
    folders = os.pathsep.join([*os.get_exec_path(), *_DAEMON_FOLDERS])
    if program := shutil.which("mosquitto", path=folders):
        return program
    raise StartupError(
        "The broker needs Mosquitto 2. Install it with `sudo apt install mosquitto` or "
        "`brew install mosquitto`."
    )


def _config(settings: Broker) -> str:
    return f"""\
# Written by `roomtone mqtt broker` at each start. Paths are relative to this folder.
listener {settings.port} {settings.host}
certfile {KEY_FILE}
keyfile {KEY_FILE}
# Or a client could take another's id, and so cut it off.
use_username_as_clientid true

allow_anonymous false
password_file {PASSWORDS_FILE}
acl_file {ACL_FILE}
max_packet_size {MAX_PACKET_BYTES}
max_queued_bytes {16 * MAX_PACKET_BYTES}
persistence false
set_tcp_nodelay true

# This changes nothing unless root starts it, whose files no other user could read.
user root
connection_messages false
log_timestamp false
log_type error
log_type warning
log_type information
"""


async def _until_running(output: asyncio.StreamReader) -> None:
    said = b""
    async for line in output:
        if line.rstrip().endswith(b" running"):
            return
        said += line
    raise StartupError(f"Mosquitto did not start. It said:\n{said.decode(errors='replace')}")


async def _relay(output: asyncio.StreamReader) -> None:
    async for line in output:
        log.debug("Mosquitto: %s", line.decode(errors="replace").rstrip())


async def _keep_reloading(process: asyncio.subprocess.Process, file: Path, loaded: object) -> None:
    """On a reload, Mosquitto also drops the clients whose login has gone."""
    while process.returncode is None:
        if (current := _version(file)) != loaded:
            loaded = current
            process.send_signal(signal.SIGHUP)
        await asyncio.sleep(LOOK_EVERY_S)


def _version(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
