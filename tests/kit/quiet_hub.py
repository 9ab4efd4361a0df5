"""A whole hub but for its models, for tests that type and never speak."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing

import numpy as np

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.speech.engines import Engines
from roomtone_models.audio import Audio
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from tests.kit.pairing import new_key, unverified_tls

EMPTY_HOUSE = """
data_dir = "data"
timezone = "Europe/London"
discovery = false
http = { port = 0 }
link = { host = "127.0.0.1", port = 0 }
"""
LIGHTS = """
virtual_light = [{ name = "Ceiling", room = "kitchen" }, { name = "Lamp", room = "study" }]
"""


class Silence:
    name = "silence"

    async def say(self, text):
        return Audio(np.zeros(1600, dtype=np.int16), 16_000)

    def speech_probability(self, frame):
        return 0.0

    def reset(self):
        pass


def write_config(folder, text=EMPTY_HOUSE + LIGHTS):
    (folder / "house.toml").write_text(text)
    return folder / "house.toml"


@asynccontextmanager
async def quiet_hub(folder, text=EMPTY_HOUSE + LIGHTS):
    """Its config is house.toml in `folder`, with a stock satellite in the kitchen that is off."""
    with socket.socket() as switched_off:
        switched_off.bind(("127.0.0.1", 0))
        uri = f"tcp://127.0.0.1:{switched_off.getsockname()[1]}"
        stock = f'satellite = [{{ room = "kitchen", uri = "{uri}" }}]' if LIGHTS in text else ""
        config = load_config(write_config(folder, text + stock))
        async with running_hub(config, Engines(Silence(), Silence(), Silence, Silence)) as hub:
            yield hub


@asynccontextmanager
async def paired_satellite(invitation, **status):
    """Yield the connection of a new satellite, once the hub has taken in its status."""
    streams = await asyncio.open_connection(invitation.host, invitation.port, ssl=unverified_tls())
    with closing(Connection(*streams)) as connection:
        hello = {"version": link.VERSION, "key": new_key(), "speaker_rate": 16_000}
        connection.send(Event(link.HELLO, hello | {"secret": invitation.secret}))
        connection.send(Event(link.STATUS, {"muted": False, "fault": None} | status))
        connection.send(Event(link.PING))
        while (await connection.receive()).type != link.PONG:
            pass
        yield connection
