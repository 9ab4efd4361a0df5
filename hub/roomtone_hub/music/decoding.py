"""Files and streams become PCM, on a thread of their own.

FFmpeg goes by content, and some formats name other things to open. So it is told which formats and
protocols it may use: a file can open nothing else, and a stream nothing but the web.
"""

import asyncio
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, cast

import av
from av.container import InputContainer

from roomtone_hub.music.stream import FRAME_BYTES, RATE

BYTES_A_SECOND = RATE * FRAME_BYTES
PIECE_BYTES = BYTES_A_SECOND // 5
MOST_BAD_PACKETS = 50  # in a row; a few are only a click
WAIT_FOR_STREAM_S = 8.0

_FORMATS = "aac,aiff,ape,asf,flac,loas,matroska,mov,mp3,mpc,mpc8,mpegts,ogg,w64,wav,wv"
_FILE = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
# Live audio comes no faster than it plays, so every byte spent on a guess is a wait.
_LIVE = {"format_whitelist": f"{_FORMATS},hls", "probesize": "32768", "analyzeduration": "200000"}
_WEB = _LIVE | {"protocol_whitelist": "http,https,tcp,tls,crypto"}

Pieces = Generator[bytes, None, None]


class Undecodable(Exception):
    """There is no audio, or no more that makes sense."""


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


def file_pieces(path: str) -> Pieces:
    try:
        with open_file(path) as file:
            yield from pieces_of(file)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise Undecodable(str(error)) from error


def pieces_of(container: InputContainer) -> Pieces:
    waiting, is_empty = bytearray(), True
    for frame in _converted(_frames(container)):
        waiting += memoryview(frame.planes[0])[: frame.samples * FRAME_BYTES]
        is_empty = False
        if len(waiting) >= PIECE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    if is_empty:
        raise Undecodable("it has no audio")
    if waiting:
        yield bytes(waiting)


def _frames(container: InputContainer) -> Generator[av.AudioFrame]:
    bad = 0
    for packet in container.demux(container.streams.audio[0]) if container.streams.audio else ():
        try:
            yield from packet.decode()
            bad = 0
        except av.InvalidDataError as error:
            if (bad := bad + 1) > MOST_BAD_PACKETS:
                raise Undecodable("it is damaged") from error


def _converted(frames: Generator[av.AudioFrame]) -> Generator[av.AudioFrame]:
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
