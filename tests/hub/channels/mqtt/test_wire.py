import pytest
from hypothesis import given
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from roomtone_protocols import mqtt_topics as topics
from roomtone_protocols.wire import mqtt
from roomtone_protocols.wire.framing import ProtocolError
from roomtone_protocols.wire.invitation import Invitation

AROUND_LENGTH_STEPS = [0, 124, 125, 16_380, 16_381, 100_000]


@given(st.lists(st.sampled_from(AROUND_LENGTH_STEPS), max_size=4), st.data())
def test_packets_survive_any_split(sizes, data):
    payloads = [bytes([n]) * size for n, size in enumerate(sizes)]
    stream = b"".join(mqtt.encode(mqtt.publish("t", payload)) for payload in payloads)
    cuts = sorted([1, 2, 3, *data.draw(st.lists(st.integers(0, len(stream))))])
    decoder = mqtt.Decoder()
    pieces = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    packets = [packet for piece in pieces for packet in decoder.feed(piece)]
    assert [mqtt.published(packet) for packet in packets] == [(b"t", each) for each in payloads]
    assert not decoder.mid_frame


@pytest.mark.parametrize("start", [b"\x30\xff\xff\x7f", b"\x30\x80\x80\x80\x80\x80", b"\x32\0"])
def test_a_huge_or_unasked_packet_is_refused_from_its_first_bytes(start):
    with pytest.raises(ProtocolError):
        list(mqtt.Decoder().feed(start))


@given(st.text("a /+#%2Fé$", min_size=1))
def test_a_name_is_one_level_of_a_topic_and_comes_back_whole(name):
    topic = topics.say_in(name)
    assert topic_matches_sub(topics.SAY_IN_ANY_ROOM, topic)
    assert not set("+#") & set(topic)
    assert topics.name_in(topic) == name


@pytest.mark.parametrize("by_broker", [True, False])
def test_a_pairing_string_says_which_way_to_go(by_broker):
    text = str(Invitation("ab" * 32, "cd" * 16, "mqtt", 8883, by_broker))
    parsed = Invitation.parse(f" '{text[:12]}\n{text[12:]}' ")
    assert (parsed.by_broker, parsed.host, str(parsed)) == (by_broker, "mqtt", text)
