"""The hub's side alone: pacing, what plays where, and a satellite's clock."""

import asyncio
import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.music.remote_clock import RemoteClock
from roomtone_hub.music.room_playback import RoomPlayback
from roomtone_hub.music.stream import LEAD_S, PIECE_FRAMES, RATE, StreamState
from roomtone_hub.satellites.own.music_feed import MAX_UNANSWERED, MusicFeed
from roomtone_protocols.wire import link
from tests.hub.music.conftest import hum


@pytest.fixture
def playback():
    @contextlib.asynccontextmanager
    async def running():
        async with contextlib.aclosing(RoomPlayback()) as playback:
            yield playback

    return running()


class Trickle:
    """Gives what it is handed, and otherwise waits."""

    def __init__(self):
        self.pieces = asyncio.Queue()

    async def read(self, frames):
        if isinstance(piece := await self.pieces.get(), Exception):
            raise piece
        return piece


async def test_a_source_is_read_in_real_time_and_not_while_paused(playback):
    stream = playback.play(hum(), ["hall"])
    await asyncio.sleep(20)
    assert 19.5 < stream.heard_frames / RATE < 20
    assert 1.3 < (stream.read_frames - stream.heard_frames) / RATE <= LEAD_S + 0.01
    stream.pause()
    counts = stream.read_frames, stream.heard_frames
    await asyncio.sleep(20)
    stream.resume()
    assert (stream.read_frames, stream.heard_frames) == counts


async def test_a_room_is_taken_from_its_stream_and_the_last_one_ends_it(playback):
    seen = []
    playback.watchers.append(lambda stream: seen.append((stream, stream.state)))
    jazz = playback.play(hum(), ["hall", "den"])
    rock = playback.play(hum(), ["den"])
    assert (jazz.rooms, playback.stream_in("den")) == ({"hall"}, rock)
    rock.regroup(["hall", "den"])
    await jazz.ended()
    await asyncio.sleep(0)
    assert playback.streams() == [rock]
    assert (jazz, StreamState.ENDED) in seen


async def test_a_source_that_stalls_loses_nothing_and_one_that_fails_ends(playback):
    source = Trickle()
    stream = playback.play(source, ["hall"])
    for _ in range(2):
        source.pieces.put_nowait(bytes(4 * 4410))
        await asyncio.sleep(0.2)
        assert stream.heard_frames == stream.read_frames - 4410
        await asyncio.sleep(10)
    source.pieces.put_nowait(error := OSError("gone"))
    await stream.ended()
    assert stream.error is error


async def test_a_skip_at_the_very_end_or_during_a_stall_plays_on(playback):
    source = Trickle()
    stream = playback.play(source, ["hall"])
    for pieces in ([bytes(4 * 4410), b""], []):
        for piece in pieces:
            source.pieces.put_nowait(piece)
        await asyncio.sleep(0.1)
        stream.flush()
    source.pieces.put_nowait(bytes(400))
    await asyncio.sleep(5)
    assert (stream.state, stream.heard_frames) == (StreamState.PLAYING, 4510)


async def test_reads_of_an_odd_size_are_sent_on_as_whole_pieces(playback):
    class Scraps:
        async def read(self, frames):
            return bytes(4 * 3001)

    stream = playback.play(Scraps(), ["hall"])
    await asyncio.sleep(1)
    async with contextlib.aclosing(stream.pieces(stream.run, 0)) as pieces:
        assert {len((await anext(pieces)).frames) for _ in range(50)} == {PIECE_FRAMES}


async def test_music_pauses_only_when_its_last_speaker_gives_up(playback):
    class GivesUp:
        def __init__(self, after_s):
            self.after_s = after_s

        async def play(self, stream, run, gain):
            await asyncio.sleep(self.after_s)

    async with (
        playback.connected("hall", GivesUp(1), lambda: 1),
        playback.connected("hall", GivesUp(3), lambda: 1),
        playback.connected("den", GivesUp(5), lambda: 1),
    ):
        for rooms, lasts_s in ((["hall"], 3), (["hall", "den", "attic"], 5)):
            stream = playback.play(hum(), rooms)
            await asyncio.sleep(10)
            assert stream.state is StreamState.PAUSED
            assert lasts_s - 0.5 < stream.heard_frames / RATE < lasts_s


async def test_a_satellite_that_stops_answering_is_sent_almost_nothing_more(playback):
    sent, answering = [], True

    def send(event):
        sent.append(event.type)
        if answering and event.type == link.CLOCK:
            feed.answered(event.data["probe"], 0)

    feed = MusicFeed(send, 16_000)
    async with playback.connected("hall", feed, lambda: 1):
        stream = playback.play(hum(), ["hall"])
        await asyncio.sleep(3)
        assert sent.count(link.MUSIC_CHUNK) > 30
        answering = False
        sent.clear()
        await asyncio.sleep(60)
        assert sent.count(link.MUSIC_CHUNK) == MAX_UNANSWERED
        assert stream.heard_frames / RATE > 62
        assert sum(len(frames) for _, frames in stream._kept) < 2 * RATE


@settings(max_examples=15)
@given(st.integers(0, link.CLOCK_WRAP_US), st.integers(-200, 200), st.integers(0, 1000))
def test_a_far_clock_is_read_through_drift_jitter_stalls_and_its_wrapping(offset_us, ppm, seed):
    def reading_us(at):
        return round(offset_us + at * (1e6 + ppm)) % link.CLOCK_WRAP_US

    clock, chance = RemoteClock(), random.Random(seed)
    for tenth in range(6000):
        sent_at = tenth / 10
        read_at = sent_at + chance.uniform(0, 0.05) + 0.4 * (chance.random() < 0.2)
        clock.note(sent_at, reading_us(read_at), read_at + chance.uniform(0, 0.05))
        if tenth % 500 == 499:
            error_us = clock.reading_us(sent_at + 2) - reading_us(sent_at + 2)
            assert (error_us + 2000) % link.CLOCK_WRAP_US < 4000
