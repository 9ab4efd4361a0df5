"""The services that are measured. To add one, write its context manager and list it in `ROWS`."""

import asyncio
import json
import random
import socket
import sys
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.calendars import made_up_calendar
from benchmarks.mail_servers import PASSWORD, running_dovecot, running_post_office
from benchmarks.music_library import serving_podcast, write_library
from benchmarks.radicale_server import LOGIN, running_radicale
from benchmarks.relay import relay
from roomtone_hub.config import Config
from roomtone_hub.connectors.home_assistant.todo import LOOK_EVERY_S
from roomtone_hub.connectors.mail.accounts import check_mailbox
from roomtone_hub.connectors.services import CONNECT_WITHIN_S
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.settings.connecting.calendar import save_password
from tests.kit.fake_home_assistant_organiser import LIST, FakeOrganiser

_QUIET = {"pause the music": "Paused"}  # for the next row


@dataclass(frozen=True)
class Service:
    config: str  # for the hub
    asks: Mapping[str, str]  # a sentence, and words of its reply; the first is also spoken
    connect: Callable[[Config], object] = lambda config: None  # saves its login, on a thread
    hang: Callable[[], None] | None = None
    when_hung: tuple[Sequence[str], str] = ((), "")  # a talk, and words of its last reply
    part: str = ""  # its name in the hub's health, if it must be read before it is asked
    noticed_after_s: float = 0  # if it is only the hub's background work that meets the hang
    spoken: tuple[str, str] | None = None  # in place of the first of `asks`


Row = Callable[[Path, bool], AbstractAsyncContextManager[Service]]  # a folder, and if it is large


@asynccontextmanager
async def calendar(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """An ICS file of 100 or 10,000 events, and a calendar on Radicale to write to."""
    file, count = folder / "events.ics", 10_000 if is_large else 100
    file.write_text(made_up_calendar(count, ["Jo", "Sam"], random.Random(0), datetime.now(UTC)))
    with running_radicale(folder) as client:
        client.request("MKCALENDAR", "/ann/family/").raise_for_status()
        async with relay(client.base_url.port or 0) as line:
            yield Service(
                f'[[calendar]]\nname = "Events"\nurl = {json.dumps(str(file))}\n[[calendar]]\n'
                f'name = "Family"\ncaldav = "http://127.0.0.1:{line.port}/ann/family/"\n'
                f'username = "{LOGIN[0]}"',
                {"when is my next appointment": " with ", "what's on next month": "you have"},
                lambda config: save_password(config.calendar[1], config, LOGIN[1]),
                line.hang,
                (["add tennis to the calendar tomorrow at 4", "go ahead"], "didn't answer in time"),
                part="calendar Events",
            )


@asynccontextmanager
async def mail(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """20 or 20,000 messages on Dovecot. The newest is HTML, of 2 kB or 2 MB."""
    with running_dovecot() as dovecot, running_post_office() as office:
        address, count, now = dovecot.new_account(), 20_000 if is_large else 20, time.time()
        for n in range(count):
            head = f"From: Sender {n} <{n}@example.org>\nSubject: Parcel {n}\n"
            body = "<p>It is on its way.</p>\n" * (80_000 if is_large and n == count - 1 else 80)
            message = f"{head}Content-Type: text/html\n\n{body}".encode()
            dovecot.deliver(address, message, now - 60 * (count - n), is_read=n < count - 8)
        async with relay(dovecot.port) as line:
            yield Service(
                f'[[mailbox]]\nname = "Family"\naddress = "{address}"\n'
                f'imap = "imap://127.0.0.1:{line.port}"\nsmtp = "127.0.0.1:{office.port}"',
                {"do I have any new email": "8 new", "read my latest email": "on its way"},
                lambda config: asyncio.run(check_mailbox(config.mailbox[0], config, PASSWORD)),
                line.hang,
                (["do I have any new email"], "hasn't answered in time"),
                part="mailbox Family",
            )


@asynccontextmanager
async def lists(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """10 or 190 things on a to-do list of the tests' fake Home Assistant."""
    async with FakeOrganiser() as server, relay(server.port) as line:
        for n in range(190 if is_large else 10):
            server.todo.add(f"spice number {n}")
        login = server.login.model_copy(update={"address": f"http://127.0.0.1:{line.port}"})
        yield Service(
            f'[home_assistant.lists]\nshopping = "{LIST}"',
            {"what's on the shopping list": "spice", "add lemons to the shopping list": "lemons"},
            lambda config: Connection(config.data_dir, HOME_ASSISTANT).save_login(login),
            line.hang,
            (["add milk to the shopping list"], "Home Assistant"),
            part="list shopping",
            noticed_after_s=LOOK_EVERY_S + CONNECT_WITHIN_S + 1,
        )


_TIME_OVER_HTTP = """
import logging, sys, uvicorn
from mcp_server_time.server import create_server
logging.disable(logging.INFO)
uvicorn.run(create_server("UTC").streamable_http_app(), fd=int(sys.argv[1]))
"""
_TIME_TOOL = """
[mcp.{server}]
{transport}
[mcp.{server}.tools.get_current_time]
examples = ["try the {server} server"]
arguments = {{ timezone = "Asia/Tokyo" }}
reply = "It's {{day_of_week}} in Tokyo."
people = ["household"]
safe = true
timeout_seconds = 3600  # or its giving up would be announced during another row
"""


@asynccontextmanager
async def tools(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """The MCP project's time server on stdio, and over HTTP as 1 or 19 servers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd = listener.fileno()
        server = await asyncio.create_subprocess_exec(
            sys.executable, "-c", _TIME_OVER_HTTP, str(fd), pass_fds=[fd]
        )
        try:
            async with relay(listener.getsockname()[1]) as line:
                remote = ["remote", *(f"spare{n}" for n in range(18 * is_large))]
                transports = dict.fromkeys(remote, f'url = "http://127.0.0.1:{line.port}/mcp"')
                command = [sys.executable, "-m", "mcp_server_time"]
                transports["local"] = f"command = {json.dumps(command)}"
                yield Service(
                    "".join(
                        _TIME_TOOL.format(server=x, transport=transports[x]) for x in transports
                    ),
                    {"try the local server": "in Tokyo", "try the remote server": "in Tokyo"},
                    hang=line.hang,
                    when_hung=(["try the remote server"], "taking a while"),
                )
        finally:
            server.kill()
            await server.wait()


@asynccontextmanager
async def resume(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """A book of 3 or 300 chapters. The next two rows use this one's folder."""
    await asyncio.to_thread(write_library, folder, *((300, 20_000) if is_large else (3, 20)))
    asks = {"play my audiobook": "Long Walk", "go to chapter 1": "Chapter 1"}
    config = f"[music]\nfolder = {json.dumps(str(folder))}"
    yield Service(config, asks | _QUIET, spoken=("continue my audiobook", "Long Walk"))


@asynccontextmanager
async def seek(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """In that book."""
    yield Service("", {"skip ahead 20 seconds": "Forward", "go back 10 seconds": "Back"} | _QUIET)


@asynccontextmanager
async def queue(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """Each addition is a playlist of 20 or 20,000 tracks."""
    asks = {"play the party playlist next": "is next", "skip two": "Skipped", "what's next": "Next"}
    yield Service("", asks | _QUIET)


@asynccontextmanager
async def podcast(folder: Path, is_large: bool) -> AsyncIterator[Service]:
    """A feed of 20 or 3,000 episodes, which the spoken request is the first to fetch."""
    async with serving_podcast(folder, 3000 if is_large else 20) as port, relay(port) as line:
        url = f"http://127.0.0.1:{line.port}/feed.xml"
        yield Service(
            "".join(
                f'[[music.podcast]]\nname = "{name}"\nurl = "{url}?{name[0]}"\n'
                for name in ("Night Shift", "Garden Talk")
            ),
            {"play the night shift podcast": "Night Shift"} | _QUIET,
            hang=line.hang,
            when_hung=(["play the garden talk podcast"], "slow to answer"),
        )


ROWS: Sequence[Row] = (calendar, mail, lists, tools, resume, seek, queue, podcast)
