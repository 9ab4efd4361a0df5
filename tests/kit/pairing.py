"""A gate on loopback, and satellites that do nothing but knock on it."""

import asyncio
import secrets
import ssl
from contextlib import AsyncExitStack, suppress

from roomtone_hub.config import Config
from roomtone_hub.satellites.own.gate import Gate
from roomtone_hub.store.database import Database
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event


def new_key():
    return secrets.token_hex(32)


def unverified_tls():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


class Doorstep(AsyncExitStack):
    def __init__(self, folder, host="127.0.0.1", discovery=False):
        super().__init__()
        self.config = Config(data_dir=folder, discovery=discovery, link={"host": host, "port": 0})
        self.rooms = set()
        self.story = []  # ("began" or "ended", the satellite's name)

    async def __aenter__(self):
        self.database = await self.enter_async_context(
            Database.open(self.config.data_dir / "test.db")
        )
        gate = await Gate.load(self.config, self.database, self)
        self.pairing = gate.pairing
        await self.enter_async_context(gate.open(self._serve))
        return self

    async def restart(self):
        await self.aclose()
        self.rooms.clear()
        await self.__aenter__()

    def add_room(self, name):
        self.rooms.add(name)

    async def behave(self, connection):
        while True:
            await connection.receive()
            connection.send(Event(link.PONG))

    async def _serve(self, device, connection, hello):
        self.story.append(("began", device.name))
        self.hello = hello
        try:
            await self.behave(connection)
        finally:
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.05)  # a turn takes a moment to wind down
            self.story.append(("ended", device.name))

    async def streams(self, **options):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.pairing.port, **options)
        self.callback(writer.transport.abort)
        return reader, writer

    async def knock(self, key, secret=None, **fields):
        """Say hello; return the connection and the hub's answer."""
        connection = Connection(*await self.streams(ssl=unverified_tls()))
        hello = {"version": link.VERSION, "key": key, "secret": secret, "speaker_rate": 22050}
        connection.send(Event(link.HELLO, hello | fields))
        return connection, await connection.receive()

    async def answer_to(self, key, secret=None, **fields):
        return (await self.knock(key, secret, **fields))[1]

    async def pair(self, room, **options):
        """Return a new satellite's key, and its connection with the greetings read."""
        key, invitation = new_key(), await self.pairing.invite(room, **options)
        connection, answer = await self.knock(key, invitation.secret)
        assert answer.type == link.WELCOME
        assert (await connection.receive()).type == link.SETTINGS
        return key, connection

    async def names(self):
        return [device.name for device in await self.pairing.list()]


async def is_served(connection):
    connection.send(Event(link.PING))
    try:
        return (await connection.receive()).type == link.PONG
    except OSError:
        return False
