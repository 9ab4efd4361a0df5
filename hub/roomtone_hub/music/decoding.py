"""Files and streams become PCM, on a thread of their own.

FFmpeg goes by content, and some formats name other things to open. So it is told which formats and
protocols it may use: a file can open nothing else, and a stream nothing but the web.
"""

import asyncio
import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import BinaryIO, cast

import av
from av.container import InputContainer

from roomtone_hub.music.stream import FRAME_BYTES, RATE

BYTES_A_SECOND = RATE * FRAME_BYTES
PIECE_BYTES = BYTES_A_SECOND // 5
MOST_BAD_PACKETS = 50  # in a row; a few are only a click
WAIT_FOR_STREAM_S = 8.0
WHOLE_SHARE, TAGS_BYTES = 0.97, 8192  # the rest of a file may be an index or a picture
SETTLES_IN_S = 0.5  # after a seek, a decoder's first frames are noise or silence

_FORMATS = "aac,aiff,ape,asf,flac,loas,matroska,mov,mp3,mpc,mpc8,mpegts,ogg,w64,wav,wv"
_FILE = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
# Live audio comes no faster than it plays, so every byte spent on a guess is a wait.
_LIVE = {"format_whitelist": f"{_FORMATS},hls", "probesize": "32768", "analyzeduration": "200000"}
_WEB = _LIVE | {"protocol_whitelist": "http,https,tcp,tls,crypto"}
# Without `fastseek`, a seek in an MP3 would download all that comes before the place.
_EPISODE = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "http,https,tcp,tls",
    "fflags": "+fastseek",
    "reconnect": "1",  # at the very byte, as when a server hangs up during a pause
    "reconnect_delay_max": "1",
    "user_agent": "Roomtone",
}

Pieces = Generator[bytes, None, None]


class Undecodable(Exception):
    """There is no audio, or no more that makes sense."""


class Unreachable(Exception):
    """The message leaves out the address, which may hold a listener's key."""


def open_file(path: str) -> InputContainer:
    return _open(f"file:{path}", _FILE)


def open_bytes(reader: object) -> InputContainer:
    return _open(cast("BinaryIO", reader), _LIVE | {"protocol_whitelist": "none"})


def open_address(url: str, is_hls: bool) -> InputContainer:
    return _open(url, _WEB, "hls" if is_hls else None, WAIT_FOR_STREAM_S)


def _open(
    what: str | BinaryIO,
    options: dict[str, str],
    format_: str | None = None,
    timeout: float | None = None,
) -> InputContainer:
    return av.open(
        what, "r", format_, container_options=options, metadata_errors="replace", timeout=timeout
    )


def length_of(container: InputContainer) -> float:
    return max(0, (container.duration or 0) / av.time_base)


def file_pieces(path: str, start_s: float = 0, end_s: float = 0) -> Pieces:
    try:
        with open_file(path) as file:
            yield from pieces_of(file, start_s, end_s)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise Undecodable(str(error)) from error


def episode_pieces(url: str, start_s: float, on_length: Callable[[float], None]) -> Pieces:
    try:
        with _open(url, _EPISODE, timeout=WAIT_FOR_STREAM_S) as episode:
            on_length(length_of(episode))
            yield from pieces_of(episode, start_s)
    except (OSError, av.ExitError, av.HTTPError) as error:
        raise Unreachable(type(error).__name__) from None
    except (av.FFmpegError, ValueError) as error:
        raise Undecodable(type(error).__name__) from None


def pieces_of(container: InputContainer, start_s: float = 0, end_s: float = 0) -> Pieces:
    """A part is cut to the frame, so that two of them join with no gap."""
    frames, at = _frames_from(container, start_s)
    start, end = round(start_s * RATE), round(end_s * RATE) or math.inf
    waiting, is_empty = bytearray(), True
    for frame in _converted(frames):
        first, last = max(0, start - at), max(0, int(min(frame.samples, end - at)))
        waiting += memoryview(frame.planes[0])[first * FRAME_BYTES : last * FRAME_BYTES]
        at, is_empty = at + frame.samples, False
        if at >= end:
            break
        if len(waiting) >= PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    if is_empty and not start_s:
        raise Undecodable("it has no audio")
    if waiting:
        yield bytes(waiting)


def _frames_from(container: InputContainer, start_s: float) -> tuple[Iterator[av.AudioFrame], int]:
    """They begin at that time or before it. With them comes where, at our own rate."""
    frames = _frames(container)
    if start_s <= SETTLES_IN_S:
        return frames, 0
    zero_s = (container.start_time or 0) / av.time_base
    with suppress(av.FFmpegError):  # what cannot seek is read from its start
        container.seek(round((zero_s + start_s - SETTLES_IN_S) * av.time_base))
    if not (first := next(frames, None)):
        return frames, 0
    return chain([first], frames), round(((first.time or 0) - zero_s) * RATE)


def _frames(container: InputContainer) -> Generator[av.AudioFrame]:
    bad = reached = 0
    for packet in container.demux(container.streams.audio[0]) if container.streams.audio else ():
        reached = max(reached, packet.pos or 0)
        try:
            yield from packet.decode()
            bad = 0
        except av.InvalidDataError as error:
            if (bad := bad + 1) > MOST_BAD_PACKETS:
                raise Undecodable("it is damaged") from error
    is_a_download = container.name.startswith("http") and container.format.name != "hls"
    if is_a_download and reached < WHOLE_SHARE * (container.size or 0) - TAGS_BYTES:
        raise Unreachable("it broke off")  # FFmpeg reports that as its end


def _converted(frames: Iterator[av.AudioFrame]) -> Generator[av.AudioFrame]:
    """A station may change its rate between a song and the news."""
    resampler, shape = None, None
    for frame in frames:
        if not resampler or shape != (frame.format.name, frame.layout.name, frame.rate):
            shape = frame.format.name, frame.layout.name, frame.rate
            resampler = av.AudioResampler("s16", "stereo", RATE)
        yield from resampler.resample(frame)
    if resampler:
        yield from resampler.resample(None)


class Decoding:
    """Runs a generator of PCM. A stalled stream or disk holds up no thread that others share."""

    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._thread = pieces, ThreadPoolExecutor(1, "music")
        self._ahead: asyncio.Future[bytes] | None = None
        self._rest = b""

    async def has_more(self) -> bool:
        """Waits until there is audio or an end. Cancelling this loses none."""
        if not self._rest:
            loop = asyncio.get_running_loop()
            self._ahead = self._ahead or loop.run_in_executor(self._thread, next, self._pieces, b"")
            self._rest, self._ahead = await asyncio.shield(self._ahead), None
        return bool(self._rest)

    def take(self, frames: int) -> bytes:
        taken, self._rest = self._rest[: frames * FRAME_BYTES], self._rest[frames * FRAME_BYTES :]
        return taken

    def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()
        self._thread.submit(self._pieces.close)
        self._thread.shutdown(wait=False)
