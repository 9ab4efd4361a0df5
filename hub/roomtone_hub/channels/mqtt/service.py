"""Connecting a hub to its own broker, to the home's, or to both."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from roomtone_hub.channels.mqtt.broker_files import HUB_LOGIN, BrokerFiles
from roomtone_hub.channels.mqtt.broker_gate import BrokerGate
from roomtone_hub.channels.mqtt.client import BrokerLogin, Client
from roomtone_hub.channels.mqtt.publisher import Publisher
from roomtone_hub.channels.mqtt.say import MqttAnnouncer
from roomtone_hub.config import Broker, Config, Mqtt
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.satellites.own.discovery import keep_announcing
from roomtone_hub.satellites.own.gate import Serve
from roomtone_hub.satellites.own.pairing import Invite, Pairing
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Health
from roomtone_hub.support.ports import EVERY_ADDRESS
from roomtone_hub.support.tasks import Tasks
from roomtone_protocols.wire import broker

PLAIN_PORT = 1883


@asynccontextmanager
async def serving_mqtt(
    config: Config,
    house: House,
    pairing: Pairing,
    switchboard: Switchboard,
    readings: Readings,
    traces: Traces,
    health: Health,
    hide_pin: Callable[[str], str],
    serve: Serve,
) -> AsyncIterator[tuple[Client, Invite | None]]:
    """Yield the client to publish with and, if the hub has its own broker, a way to pair by it.

    This waits for no broker: one that is away is tried until it is back.
    """
    settings = config.mqtt or Mqtt()
    home = Client(await asyncio.to_thread(_home_account, settings)) if settings.host else None
    own = invite = None
    async with AsyncExitStack() as stack:
        # No task may start before everything has subscribed, so nothing waits after this.
        files = await asyncio.to_thread(BrokerFiles, config.data_dir) if config.broker else None
        tasks = await stack.enter_async_context(aclosing(Tasks()))
        if config.broker and files:
            own = Client(_own_account(config.broker, files))
            gate = BrokerGate(own, config.broker, files, pairing, serve)
            invite = gate.invite
            tasks.start(gate.run())
            if config.discovery:
                where = config.broker
                tasks.start(keep_announcing(where.host, where.port, files.fingerprint))
        if not (shared := home or own):
            raise StartupError(
                "[mqtt] has no host. Set it to your broker's, or add [broker] for Roomtone's own."
            )
        # On a broker that asks for no login, anyone on the network could speak in any room.
        say = bool(not home or settings.username) if settings.say is None else settings.say
        if say:
            sayer = MqttAnnouncer(
                shared, switchboard, lambda: {s.room for s in switchboard.links()}, hide_pin
            )
            stack.push_async_callback(sayer.aclose)
        transcripts = traces if settings.transcripts else None
        publisher = Publisher(
            shared,
            pairing,
            switchboard,
            readings,
            config.satellite,
            say,
            transcripts,
            house if settings.devices else None,
        )
        tasks.start(publisher.run())
        for client in filter(None, (own, home)):
            health.append(client.status)
            tasks.start(client.run())
        yield shared, invite


def _own_account(settings: Broker, files: BrokerFiles) -> BrokerLogin:
    host = "127.0.0.1" if settings.host in EVERY_ADDRESS else settings.host
    host = "::1" if settings.host == "::" else host
    cure = "Run it with `roomtone mqtt broker`."
    return BrokerLogin(host, settings.port, files.client_tls(), HUB_LOGIN, files.hub_password, cure)


def _home_account(settings: Mqtt) -> BrokerLogin:
    assert settings.host
    if settings.password and not settings.username:
        raise StartupError("[mqtt] has a password but no username. Add it.")
    if settings.ca_file and not settings.tls:
        raise StartupError("[mqtt] has a ca_file, but tls is false. Remove one of them.")
    try:
        tls = ssl.create_default_context(cafile=settings.ca_file) if settings.tls else None
    except OSError as error:
        raise StartupError(
            f"Cannot use [mqtt] ca_file {settings.ca_file}: {error.strerror}. "
            "It must be a certificate in PEM form."
        ) from error
    port = settings.port or (broker.DEFAULT_PORT if tls else PLAIN_PORT)
    password = settings.password.get_secret_value() if settings.password else None
    cure = "Trying until it is back." + bool(tls) * " If it has no TLS, set tls = false in [mqtt]."
    return BrokerLogin(settings.host, port, tls, settings.username, password, cure)
