"""Reading the hub's events."""

from roomtone_protocols.wire.framing import Event, ProtocolError


def number(event: Event, field: str) -> int:
    value = event.data.get(field)
    if not isinstance(value, int):
        raise ProtocolError(f"its {event.type} has no whole number for {field}")
    return value
