"""A stock Wyoming peer. The events are the `wyoming` package's; our framing limits their size."""

from typing import Self, TypeVar, cast

from wyoming import event as wyoming
from wyoming.event import Eventable

from roomtone_protocols.connection import Connection
from roomtone_protocols.wire.framing import Event, ProtocolError

Message = TypeVar("Message", bound=Eventable)


class WyomingPeer:
    """Its methods wait and fail as those of `Connection` do."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @classmethod
    async def dial(cls, host: str, port: int) -> Self:
        return cls(await Connection.dial(host, port))

    def send(self, message: Eventable) -> None:
        event = message.event()
        self._connection.send(Event(event.type, event.data, event.payload or b""))

    async def receive(self, *kinds: type[Message]) -> Message:
        """Return the next event of one of these kinds, passing over any other."""
        while True:
            event = await self._connection.receive()
            for kind in kinds:
                if kind.is_type(event.type):
                    return _read(kind, event)

    async def drain(self) -> None:
        await self._connection.drain()

    def close(self) -> None:
        self._connection.close()


def _read(kind: type[Message], event: Event) -> Message:
    try:
        return cast(Message, kind.from_event(wyoming.Event(event.type, event.data, event.payload)))
    except KeyError as missing:
        raise ProtocolError(f"it sent {event.type} with no {missing.args[0]}") from None
    except (ValueError, TypeError, AttributeError, AssertionError):  # the package checks nothing
        raise ProtocolError(f"it sent {event.type} with a field of the wrong kind") from None
