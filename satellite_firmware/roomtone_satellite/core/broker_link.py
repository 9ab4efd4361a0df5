"""Reaching the hub through an MQTT broker, on any board (docs/reference/mqtt.md)."""

import asyncio
import os

from roomtone_protocols.wire import broker, link, mqtt
from roomtone_protocols.wire.framing import Decoder, Event, encode
from roomtone_satellite.core.hub_link import Refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from roomtone_satellite.core.hub_link import Channel, Dialler

NEW_LOGIN_WORKS_AFTER_MS = 400  # the broker has to read its files again
NEW_LOGIN_TRIES = 5

_STATUS = broker.STATUS.encode()


class BrokerChannel:
    """The link's events, over a channel that carries MQTT packets."""

    def __init__(self, packets: "Channel", credential: str) -> None:
        self._packets, self._credential = packets, credential
        self._login = broker.login_for(credential)
        self._to_hub = broker.to_hub(self._login)
        self._session = broker.Session(os.urandom(broker.SESSION_BYTES))
        self._decoder = Decoder()
        self._decoded: Iterator[Event] = iter(())

    async def log_in(self) -> bool:
        """Return once the hub is there too, or False if the broker does not know us."""
        # No DISCONNECT is ever sent, so the will says goodbye however this ends.
        will = self._session.id
        self._packets.send(mqtt.connect(self._login, self._credential, self._to_hub, will))
        answer = await self._packets.receive()
        code = answer.payload[-1] if answer.type == mqtt.CONNACK and answer.payload else None
        if code in mqtt.NOT_AUTHORISED:
            return False
        if code != mqtt.ACCEPTED:
            raise OSError(f"the broker turned the connection down, with code {code}")
        self._packets.send(mqtt.subscribe(broker.from_hub(self._login), broker.STATUS))
        while await self._message() != (_STATUS, broker.ONLINE):
            pass
        return True

    async def receive(self) -> Event:
        while True:
            for event in self._decoded:
                return event
            topic, message = await self._message()
            if topic == _STATUS:  # even `online` means that the hub has started afresh
                self.close("it left the broker")
            elif self._session.owns(message) and broker.is_goodbye(message):
                self.close("it hung up")
            elif self._session.owns(message):
                self._decoded = self._decoder.feed(self._session.unwrap(message))

    def send(self, event: Event) -> None:
        self._packets.send(mqtt.publish(self._to_hub, self._session.wrap(encode(event))))

    def close(self, because: str = "it was closed") -> None:
        self._packets.close(because)

    async def _message(self) -> "tuple[bytes, bytes]":
        while (packet := await self._packets.receive()).type != mqtt.PUBLISH:
            pass
        return mqtt.published(packet)


class BrokerDialler:
    """Wraps a board's dialler, whose channels must carry MQTT packets."""

    def __init__(self, board: "Dialler") -> None:
        self._board = board
        self.credentials, self.welcomed = board.credentials, board.welcomed

    async def dial(self) -> BrokerChannel:
        credentials = self.credentials()
        if channel := await self._log_in(credentials["key"]):
            return channel
        # A pairing string is a login only for handing in the key: no audio ever goes by it.
        if "secret" in credentials and (guest := await self._log_in(credentials["secret"])):
            await self._hand_in_key(guest)
            for _ in range(NEW_LOGIN_TRIES):
                await asyncio.sleep(NEW_LOGIN_WORKS_AFTER_MS / 1000)
                if channel := await self._log_in(credentials["key"]):
                    return channel
        raise Refused(
            "The broker does not know this satellite: it has been revoked, or its pairing string "
            "has expired or been used. On the hub, run `roomtone satellites pair --mqtt`."
        )

    async def _log_in(self, credential: str) -> "BrokerChannel | None":
        channel, logged_in = BrokerChannel(await self._board.dial(), credential), False
        patience = asyncio.create_task(_give_up(channel))
        try:
            logged_in = await channel.log_in()
        finally:
            patience.cancel()
            if not logged_in:
                channel.close()
        return channel if logged_in else None

    async def _hand_in_key(self, guest: BrokerChannel) -> None:
        patience = asyncio.create_task(_give_up(guest))
        try:
            request = Event(link.PAIR, dict(self.credentials()))
            request.data["version"] = link.VERSION
            guest.send(request)
            if (answer := await guest.receive()).type == link.REFUSED:
                raise Refused(answer.data.get("text"))
        finally:
            patience.cancel()
            guest.close()


async def _give_up(channel: BrokerChannel) -> None:
    await asyncio.sleep(link.SILENT_LINK_MS / 1000)
    channel.close("it does not answer through the broker")
