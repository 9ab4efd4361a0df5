"""The hub's end of the link, as small as docs/reference/link.md allows."""

import asyncio
import contextlib

import numpy as np

from roomtone_hub.satellites.own.certificate import load_identity
from roomtone_protocols.connection import LINK_ERRORS, Connection
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wire.invitation import Invitation


async def until(happened, within_s=30):
    async with asyncio.timeout(within_s):
        while not (found := happened()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found


class ToyHub:
    def __init__(self, folder, port=0):
        folder.mkdir(exist_ok=True)
        self.certificate = load_identity(folder)
        self.port = port
        self.received = []
        self.greeting = Event("welcome", {"name": "one", "room": "kitchen"})
        self.answers_pings = True
        self._visits = {}

    async def __aenter__(self):
        tls = self.certificate.tls
        self._server = await asyncio.start_server(self._visit, "127.0.0.1", self.port, ssl=tls)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for connection in self._visits.values():
            connection.close()
        await asyncio.gather(*self._visits)

    def invitation(self, secret="5e" * 16):
        return Invitation(self.certificate.fingerprint, secret, "127.0.0.1", self.port)

    def fields(self, kind):
        return [event.data for event in self.received if event.type == kind]

    def uploaded(self):
        return np.frombuffer(b"".join(event.payload for event in self.received), "<i2")

    def send(self, kind, payload=b"", **fields):
        self._latest.send(Event(kind, fields, payload))

    def say(self, samples, reply=1, **fields):
        self.send("audio-start", reply=reply, **fields)
        self.send("audio-chunk", samples.tobytes(), reply=reply)
        self.send("audio-stop", reply=reply)

    async def _visit(self, reader, writer):
        connection = self._latest = Connection(reader, writer)
        self._visits[asyncio.current_task()] = connection
        with contextlib.suppress(*LINK_ERRORS):
            while True:
                self.received.append(event := await connection.receive())
                if event.type == "hello":
                    connection.send(self.greeting)
                elif event.type == "ping" and self.answers_pings:
                    connection.send(Event("pong"))
