import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wyoming import event as wyoming

from roomtone_protocols.wire import framing
from roomtone_protocols.wire.framing import Decoder, Event, ProtocolError, encode

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)
events = st.tuples(
    st.text(min_size=1, max_size=12),
    st.dictionaries(st.text(max_size=6), values, max_size=3),
    st.binary(max_size=40),
)


def decoded(*pieces):
    decoder = Decoder()
    found = [(e.type, e.data, e.payload) for piece in pieces for e in decoder.feed(piece)]
    assert not decoder.mid_frame
    return found


@settings(max_examples=50)
@given(st.lists(events, min_size=1, max_size=3))
def test_events_cross_to_and_from_the_wyoming_package_split_at_every_byte(sent):
    theirs, ours = io.BytesIO(), b"".join(encode(Event(*each)) for each in sent)
    for each in sent:
        wyoming.write_event(wyoming.Event(*each), theirs)
    for stream in (ours, theirs.getvalue()):
        assert decoded(*(bytes([byte]) for byte in stream)) == sent
        for split in range(len(stream)):
            assert decoded(stream[:split], stream[split:]) == sent
    reader = io.BytesIO(ours)
    read = [wyoming.read_event(reader) for _ in sent]
    assert [(e.type, e.data, e.payload or b"") for e in read] == sent


def header(**fields):
    return json.dumps({"type": "x"} | fields).encode() + b"\n"


def test_a_payload_at_the_limit_is_accepted():
    payload = bytes(framing.MAX_PAYLOAD_BYTES)
    assert decoded(encode(Event("x", None, payload))) == [("x", {}, payload)]


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        (b"{" * (framing.MAX_HEADER_BYTES + 1), "header is longer"),
        (header(payload_length=framing.MAX_PAYLOAD_BYTES + 1), "payload_length"),
        (header(data_length=framing.MAX_DATA_BYTES + 1), "data_length"),
        (header(payload_length=-1), "payload_length"),
        (header(payload_length="4"), "payload_length"),
        (header(data_length=2) + b"[]", "not a JSON object"),
        (header(type=None), "no type"),
        (b"[" * 50_000 + b"\n", "not a JSON object"),
        (b"\xff\xfe\xfd\n", "not a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_frame_is_refused_without_waiting_for_more(stream, cause):
    with pytest.raises(ProtocolError, match=cause):
        decoded(stream)
