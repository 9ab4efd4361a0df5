"""Reading the events of our own satellites. A field that is out of range is a `ProtocolError`."""

import numpy as np

from roomtone_hub.satellites.own.echo_canceller import BLOCK, Overheard
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_models.audio import Samples
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError

MAX_TEXT_LENGTH = 200


def microphone(event: Event) -> Microphone:
    if event.data.get("cause") not in list(Cause):
        raise ProtocolError(f"the cause of its {event.type} is none of {', '.join(Cause)}")
    return Microphone(
        Cause(event.data["cause"]),
        wake_word=text(event, "wake_word"),
        pre_roll_ms=int(number(event, "pre_roll_ms", 0, link.MAX_PRE_ROLL_MS)),
        noise_db=level(event, "noise_db"),
        loud_db=level(event, "loud_db"),
        sustained_db=level(event, "sustained_db"),
    )


def level(event: Event, name: str) -> float | None:
    return None if event.data.get(name) is None else number(event, name, -200, 0)


def overheard(event: Event) -> Overheard:
    if len(event.payload) not in (2 * BLOCK, 4 * BLOCK):
        raise ProtocolError(f"its {event.type} does not hold {link.OVERHEARD_MS} ms of audio")
    sound, played = np.split(samples(event), [BLOCK])
    return Overheard(
        sound,
        reply=int(number(event, "reply", 0, 2**31)),
        samples=int(number(event, "samples", 0, 2**31)),
        speaker_gain=number(event, "speaker_gain", 0, 1),
        gain_db=number(event, "gain_db", 0, 60),
        slipped=event.data.get("slipped") is True,
        played=played if len(played) else None,
        for_call=event.data.get("call") is True,
    )


def samples(event: Event) -> Samples:
    if len(event.payload) % 2:
        raise ProtocolError("it sent audio that is not whole 16-bit samples")
    return np.frombuffer(event.payload, "<i2")


def number(event: Event, name: str, lowest: int, highest: int) -> float:
    value = event.data.get(name)
    if not isinstance(value, int | float) or not lowest <= value <= highest:
        raise ProtocolError(f"the {name} of its {event.type} is not from {lowest} to {highest}")
    return value


def text(event: Event, name: str) -> str:
    return "".join(filter(str.isprintable, str(event.data.get(name) or "")[:MAX_TEXT_LENGTH]))


def alarms_rung(hello: Event) -> list[str]:
    rang = hello.data.get("rang")
    keys = rang[: link.MAX_ALARMS] if isinstance(rang, list) else []
    return [str(key)[:MAX_TEXT_LENGTH] for key in keys]
