"""A house with some of everything stored."""

import asyncio
from contextlib import aclosing, asynccontextmanager, closing
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.config.calendar import CalendarSettings
from roomtone_hub.config.mail import MailboxSettings
from roomtone_hub.home.asker import Asker
from roomtone_hub.speech.engines import Engines
from roomtone_hub.support.tasks import Tasks
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from tests.kit.pairing import unverified_tls
from tests.kit.quiet_hub import Silence

RELEASED = Path(__file__).with_name("released")
THEN = datetime(2027, 1, 4, 9, 0, tzinfo=ZoneInfo("Europe/London"))
SATELLITE_KEY = "5a" * 32
SAMS_CHAT = Asker(None, "chat", "first", "sam")
MAILBOX = MailboxSettings(name="Post", address="sam@example.org", imap="imap.example.org")
CALENDAR = CalendarSettings(name="Work", caldav="https://dav.example.org", username="sam")

# What was said; then what to ask later, and what the answer must hold.
HABITS = [
    ("set a pasta timer for twelve minutes", "how long is left on the pasta timer", "minutes"),
    ("wake me at seven on weekdays", "what alarms are set", "7 AM every weekday"),
    ("remind me to feed the cat at six pm", "what are my reminders", "feed the cat"),
    ("turn off the study lights in two hours", "what is scheduled", "Lamp at 11 AM"),
    ("add crème fraîche to the shopping list", "what's on the shopping list", "crème fraîche"),
    ("tell me when the kitchen is above 30 degrees", "what alerts are set", "30"),
    ("set the volume to 35 percent", "what is the volume", "35"),
    ("remember that the spare key is in the shed", "where is the spare key", "in the shed"),
]
FIRST_KEPT_IN = {"where is the spare key": 12}  # the first released database that can answer


def habits_of(version):
    return [habit for habit in HABITS if FIRST_KEPT_IN.get(habit[1], 0) <= version]


def ticking_from_then():
    """A hub takes a clock that stands still for one that is being set back."""
    clock = asyncio.get_running_loop().time
    began_at = clock()
    return lambda: THEN + timedelta(seconds=clock() - began_at)


@asynccontextmanager
async def hub_in(folder, now=None):
    config = load_config(folder / "house.toml")
    engines = Engines(Silence(), Silence(), Silence, Silence)
    async with running_hub(config, engines, now or ticking_from_then()) as hub:
        yield hub


@asynccontextmanager
async def satellite_of(hub, secret=None):
    streams = await asyncio.open_connection("127.0.0.1", hub.pairing.port, ssl=unverified_tls())
    with closing(Connection(*streams)) as connection:
        hello = {"version": 1, "key": SATELLITE_KEY, "speaker_rate": 16_000, "secret": secret}
        connection.send(Event(link.HELLO, hello))
        assert (await connection.receive()).type == link.WELCOME
        connection.send(Event(link.READING, {"quantity": "temperature", "value": 19.5}))
        connection.send(Event(link.PING))
        while (await connection.receive()).type != link.PONG:
            pass
        async with aclosing(Tasks()) as tasks:
            tasks.start(keep_pinging(connection))
            yield


async def keep_pinging(connection):
    """Or the hub would hang up while a busy computer works on a reply."""
    while True:
        await asyncio.sleep(1)
        connection.send(Event(link.PING))


async def live_in(hub):
    """Return the invitation that its satellite was paired with."""
    invitation = await hub.pairing.invite("kitchen", "By the kettle")
    async with satellite_of(hub, invitation.secret):
        for said, _, _ in HABITS:
            await hub.responder.ask(said, "kitchen")
    await hub.traces.flush()
    return invitation


async def assert_all_is_there(hub, habits=HABITS):
    assert [device.name for device in await hub.pairing.list()] == ["By the kettle"]
    async with satellite_of(hub):
        for _, question, answer in habits:
            reply = (await hub.responder.ask(question, "kitchen")).reply
            assert answer in reply, reply
