"""A real hub with toy engines and a real Mosquitto on loopback, and clients to watch them with."""

import asyncio
import contextlib
import secrets
from contextlib import AsyncExitStack

import aiomqtt

from benchmarks.scratch_house import free_port
from roomtone_hub.app.startup import running_hub
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.mqtt.mosquitto import running_mosquitto
from roomtone_hub.support.tasks import Tasks
from roomtone_protocols.wire import broker
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.linux.dialler import dialler_for
from roomtone_satellite.linux.identity import Identity
from tests.kit import tones
from tests.kit.loopback import loopback_config
from tests.kit.rooms import OwnRoom, until

LOOPBACK = "127.0.0.1"


class Listener:
    """A client that keeps whatever the broker lets it have."""

    def __init__(self, client):
        self.client, self.publish = client, client.publish
        self.messages = []
        self.cut_off = False

    async def run(self):
        with contextlib.suppress(aiomqtt.MqttError):
            async for message in self.client.messages:
                self.messages.append((message.topic.value, message.payload))
        self.cut_off = True

    def latest(self):
        return {topic: payload for topic, payload in dict(self.messages).items() if payload}

    async def sees(self, topic, payload):
        await until(lambda: self.latest().get(topic) == payload)


class BareSatellite:
    """The real core and link, with no sound."""

    def __init__(self, invitation):
        self.identity = Identity.from_invitation(invitation)
        self.login = broker.login_for(self.identity.key)
        self.core, self.log = Satellite(tones.WAKE_WORD, 0.9, 16_000), []

    async def run(self):
        await HubLink(self.core, dialler_for(self.identity, False), self.log.append).run()


class Estate:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.settings = {"broker": {"host": LOOPBACK, "port": self.port}}
        self.files = BrokerFiles(folder)
        self.tasks = Tasks()
        self._hub, self._broker, self._clients = (AsyncExitStack() for _ in range(3))

    @property
    def config(self):
        return loopback_config(
            self.folder,
            virtual_light=[{"name": "Ceiling", "room": "kitchen"}],
            **self.settings,
        )

    async def __aenter__(self):
        await self.start_broker()
        await self.start_hub()
        return self

    async def __aexit__(self, *_):
        await self.tasks.aclose()
        for stack in (self._clients, self._hub, self._broker):
            await stack.aclose()

    async def start_broker(self):
        running = running_mosquitto(self.config.broker, self.folder)
        self.mosquitto = await self._broker.enter_async_context(running)

    async def kill_broker(self):
        self.mosquitto.kill()
        await self.mosquitto.wait()
        await self._broker.aclose()

    async def start_hub(self):
        self.hub = await self._hub.enter_async_context(running_hub(self.config, tones.engines()))

    async def stop_hub(self):
        await self._hub.aclose()

    async def restart_hub(self, **settings):
        await self.stop_hub()
        self.settings |= settings
        await self.start_hub()

    async def invite(self, room, name=None):
        invitation = await self.hub.invite_by_broker(room, name, False)
        await self.until_accepted(broker.login_for(invitation.secret), invitation.secret)
        return invitation

    async def satellite(self, room, name=None):
        return await self._linked(BareSatellite(await self.invite(room, name)))

    async def room(self, room):
        return await self._linked(OwnRoom(Identity.from_invitation(await self.invite(room))))

    async def _linked(self, satellite):
        before = len(self.online())
        satellite.task = self.tasks.start(satellite.run())
        await until(lambda: satellite.core.connected and len(self.online()) > before)
        return satellite

    def online(self):
        return {link.name for link in self.hub.switchboard.links()}

    def client(self, login, password, **options):
        options = {"tls_context": self.files.client_tls()} | options
        return aiomqtt.Client(LOOPBACK, self.port, username=login, password=password, **options)

    async def accepts(self, login, password, **options):
        try:
            async with self.client(login, password, **options):
                return True
        except aiomqtt.MqttError:
            return False

    async def until_accepted(self, login, password, accepted=True):
        async with asyncio.timeout(30):
            while await self.accepts(login, password) != accepted:  # noqa: ASYNC110
                await asyncio.sleep(0.05)

    async def listen(self, client, *filters):
        listener = Listener(await self._clients.enter_async_context(client))
        for topics in filters or ["#"]:
            await client.subscribe(topics)
        self.tasks.start(listener.run())
        return listener

    async def program(self):
        """As Home Assistant would be."""
        name = f"program-{secrets.token_hex(4)}"
        password = await asyncio.to_thread(self.files.add_program, name)
        await self.until_accepted(name, password)
        return await self.listen(self.client(name, password))
