"""The hub's connection to one broker, kept up for as long as the hub runs."""

import asyncio
import itertools
import logging
import select
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiomqtt
from paho.mqtt.client import Client as Paho
from paho.mqtt.client import topic_matches_sub
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from roomtone_hub.config.fields import bracketed
from roomtone_hub.support.health import Status
from roomtone_protocols.wire import broker
from roomtone_protocols.wire.mqtt import MAX_PACKET_BYTES

log = logging.getLogger(__name__)

REDIAL_S = 0.5
REDIAL_REFUSED_S = 2
ANSWER_WITHIN_S = 5
GOODBYE_WITHIN_S = 1
MAX_UNSENT = 5000  # messages; any more are dropped, which a link notices
# Messages to a pass of the event loop, each way. One microphone alone sends 50 a second, and a busy
# hub makes fewer passes than that.
AT_ONCE = 100

_silent = logging.Logger("aiomqtt", logging.CRITICAL)  # it has a line for each failed attempt


@dataclass(frozen=True)
class BrokerLogin:
    host: str
    port: int
    tls: ssl.SSLContext | None
    username: str | None
    password: str | None = field(repr=False)
    cure: str  # for when the broker cannot be reached


@dataclass(frozen=True)
class MqttMessage:
    topic: str
    payload: bytes
    retained: bool = False


class Client:
    """Subscribe and add listeners before it runs. Neither they nor handlers may block."""

    def __init__(self, account: BrokerLogin) -> None:
        self.connected = False
        self.on_change: list[Callable[[], None]] = []
        self._account = account
        self._handlers: dict[str, Callable[[MqttMessage], None]] = {}
        self._unsent: asyncio.Queue[MqttMessage] = asyncio.Queue(MAX_UNSENT)
        self._where = f"The MQTT broker at {bracketed(account.host)}:{account.port}"
        self._logged_state, self._news = "", f"{self._where} has not answered yet"

    def status(self) -> Status:
        return Status("MQTT broker", self.connected, f"{self._news.rstrip('.')}.")

    def subscribe(self, topics: str, handler: Callable[[MqttMessage], None]) -> None:
        self._handlers[topics] = handler

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> bool:
        """Never waits. Nothing is kept for a broker that is away: that gives False."""
        if can_send := self.connected and not self._unsent.full():
            self._unsent.put_nowait(MqttMessage(topic, payload, retain))
        return can_send

    async def run(self) -> None:
        """Runs until it is cancelled."""
        while not _cancelled():
            try:
                async with self._new_client() as client:
                    await self._converse(client)
            except aiomqtt.exceptions.MqttConnectError as error:
                cure = "Check the username and password, and that it speaks MQTT 5."
                self._note("refused", f"{self._where} refuses the hub ({error}). {cure}")
            except aiomqtt.MqttError as error:
                self._note("away", f"{self._where} is away ({error}). {self._account.cure}")
            if not _cancelled():
                await asyncio.sleep(
                    REDIAL_REFUSED_S if self._logged_state == "refused" else REDIAL_S
                )

    async def _converse(self, client: aiomqtt.Client) -> None:
        self._unsent = asyncio.Queue(MAX_UNSENT)
        self._set_connected(True)
        tasks = [
            asyncio.create_task(self._send(client), name="MQTT sender"),
            asyncio.create_task(_until_disconnected(client), name="MQTT watch"),
        ]
        self._note("connected", f"{self._where} is connected")
        try:
            if not _cancelled():
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
        finally:
            self._set_connected(False)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(aiomqtt.MqttError):  # a clean disconnection sends no will
                await client.publish(
                    broker.STATUS, broker.OFFLINE, retain=True, timeout=GOODBYE_WITHIN_S
                )

    async def _send(self, client: aiomqtt.Client) -> None:
        if self._handlers:  # first, as satellites say hello when they see `online`
            await client.subscribe([(topics, 0) for topics in self._handlers])
        await client.publish(broker.STATUS, broker.ONLINE, retain=True)
        while not _cancelled():
            waiting = [await self._unsent.get()]
            while not self._unsent.empty() and len(waiting) < AT_ONCE:
                waiting.append(self._unsent.get_nowait())
            await asyncio.gather(
                *(client.publish(one.topic, one.payload, retain=one.retained) for one in waiting)
            )

    def _new_client(self) -> aiomqtt.Client:
        account, deliver = self._account, self._deliver

        class Unqueued(asyncio.Queue[aiomqtt.Message]):
            """One queue for all would let a flood on any topic push out every room's audio."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                deliver(MqttMessage(item.topic.value, item.payload, item.retain))

        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        return _Aiomqtt(
            account.host,
            account.port,
            username=account.username,
            password=account.password,
            tls_context=account.tls,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=limits,
            will=aiomqtt.Will(broker.STATUS, broker.OFFLINE, retain=True),
            timeout=ANSWER_WITHIN_S,
            keepalive=ANSWER_WITHIN_S,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            queue_type=Unqueued,
            logger=_silent,
        )

    def _deliver(self, message: MqttMessage) -> None:
        for topics, handler in self._handlers.items():
            if self.connected and topic_matches_sub(topics, message.topic):
                try:
                    handler(message)
                except Exception:  # a bug, but it must not cost every room its link
                    log.exception("A message for %s failed", topics)

    def _set_connected(self, connected: bool) -> None:
        self.connected = connected
        for listener in self.on_change:
            listener()

    def _note(self, state: str, message: str) -> None:
        if state != self._logged_state:
            self._logged_state, self._news = state, message
            log.log(logging.INFO if state == "connected" else logging.WARNING, "%s", message)


class _Aiomqtt(aiomqtt.Client):
    """aiomqtt 2.5 reads one message at a time, and may watch a socket that has closed meanwhile."""

    def _on_socket_open(self, client: Paho, userdata: Any, sock: Any) -> None:
        more = select.poll()
        more.register(sock, select.POLLIN)

        def read() -> None:
            for number in itertools.count(1):
                if client.loop_read() or sock.fileno() < 0:
                    return
                # Nothing would wake the loop for bytes that TLS has already decrypted.
                has_decrypted = isinstance(sock, ssl.SSLSocket) and sock.pending()
                if not has_decrypted and (number >= AT_ONCE or not more.poll(0)):
                    return

        super()._on_socket_open(client, userdata, sock)
        self._watch(self._loop.add_reader, sock, read)  # in place of its own reader

    def _on_socket_register_write(self, client: Paho, userdata: Any, sock: Any) -> None:
        self._watch(self._loop.add_writer, sock, client.loop_write)

    def _watch(self, add: Callable[..., None], sock: Any, work: Callable[[], object]) -> None:
        def when_ready() -> None:
            try:
                work()
            except Exception as error:
                if not self._disconnected.done():
                    self._disconnected.set_exception(error)

        def begin() -> None:
            if sock.fileno() >= 0:
                add(sock.fileno(), when_ready)

        self._loop.call_soon_threadsafe(begin)


async def _until_disconnected(client: aiomqtt.Client) -> None:
    try:
        await anext(client.messages)  # nothing is ever queued
    except aiomqtt.MqttError:
        raise aiomqtt.MqttError("the connection was lost") from None


def _cancelled() -> bool:
    """aiomqtt waits with `wait_for`, which can swallow a cancellation on Python 3.11."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())
