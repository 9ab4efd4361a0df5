"""A station's address becomes PCM and titles. All of this blocks, so it runs in a `Decoding`.

The hub fetches a stream itself where it can, as PyAV does not pass on the titles inside one.
"""

import re
from collections.abc import Callable, Generator, Iterator
from itertools import chain, islice
from urllib.parse import urljoin

import av
import httpx

from roomtone_hub.config.fields import is_web_address
from roomtone_hub.music import decoding, playlists
from roomtone_hub.music.decoding import Pieces, Undecodable, Unreachable
from roomtone_hub.music.terms import tidy

DEEPEST_PLAYLIST = 2
MOST_MIRRORS = 3
LONGEST_PLAYLIST_BYTES = 64 * 1024

_TITLE = re.compile(rb"StreamTitle='(.*?)';", re.DOTALL)
_PLAYLIST_START = re.compile(rb"(\xef\xbb\xbf)?\s*(#|\[playlist\]|[a-z]+://)", re.IGNORECASE)


class _Body:
    """A response as a file, less the titles that come after every `interval` bytes of audio."""

    def __init__(self, chunks: Iterator[bytes], interval: int, on_title: Callable[[str], None]):
        self._chunks, self._interval, self._on_title = chunks, interval, on_title
        self._waiting, self._until_title = b"", interval
        self.failure: httpx.HTTPError | None = None

    def read(self, size: int) -> bytes:
        if not self._interval:
            return self._take(size)
        if not self._until_title:
            block = self._take_all(16 * int.from_bytes(self._take(1)))
            if title := _TITLE.search(block):
                self._on_title(tidy(title[1].decode(errors="replace")))
            self._until_title = self._interval
        audio = self._take(min(size, self._until_title))
        self._until_title -= len(audio)
        return audio

    def _take(self, most: int) -> bytes:
        try:
            self._waiting = self._waiting or next(self._chunks, b"")
        except httpx.HTTPError as error:  # PyAV would print what is raised through it
            self.failure = error
        taken, self._waiting = self._waiting[:most], self._waiting[most:]
        return taken

    def _take_all(self, size: int) -> bytes:
        taken = b""
        while len(taken) < size and (more := self._take(size - len(taken))):
            taken += more
        return taken


def stream_pieces(url: str, on_title: Callable[[str], None], depth: int = 0) -> Pieces:
    """Only a recording ends. Live audio stops with `Unreachable` or `Undecodable`."""
    try:
        try:
            mirrors = yield from _fetched(url, on_title)
        except httpx.RemoteProtocolError:  # old SHOUTcast servers answer "ICY 200 OK"
            mirrors = []
            yield from _fetched_by_ffmpeg(url, is_hls=False)
        if mirrors is None:
            yield from _fetched_by_ffmpeg(url, is_hls=True)
    except (httpx.HTTPError, httpx.InvalidURL, OSError, av.ExitError, av.HTTPError) as error:
        raise Unreachable(type(error).__name__) from None
    except (av.FFmpegError, ValueError) as error:
        raise Undecodable(type(error).__name__) from None
    if mirrors and depth == DEEPEST_PLAYLIST:
        raise Undecodable("its playlists lead only to playlists")
    while mirrors:
        try:
            yield from stream_pieces(mirrors.pop(0), on_title, depth + 1)
            return
        except (Unreachable, Undecodable):
            if not mirrors:
                raise


def _fetched(url: str, on_title: Callable[[str], None]) -> Generator[bytes, None, list[str] | None]:
    """Plays it, or returns the streams that it lists, or None for HLS."""
    headers = {"Icy-MetaData": "1", "Accept-Encoding": "identity", "User-Agent": "Roomtone"}
    hooks = {"response": [_drop_body_of_redirect]}
    with (
        httpx.Client(headers=headers, follow_redirects=True, event_hooks=hooks) as client,
        client.stream("GET", url, timeout=decoding.WAIT_FOR_STREAM_S) as response,
    ):
        chunks = response.raise_for_status().iter_raw()
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if _PLAYLIST_START.match(first) and "icy-metaint" not in response.headers:
            return _mirrors(str(response.url), chunks)
        interval = response.headers.get("icy-metaint", "")
        body = _Body(chunks, int(interval) if interval.isdecimal() else 0, on_title)
        try:
            with decoding.open_bytes(body) as container:
                yield from decoding.pieces_of(container)
        finally:
            if body.failure:
                raise Unreachable(type(body.failure).__name__)
        if "content-length" not in response.headers:
            raise Unreachable("it ended")
        return []


def _drop_body_of_redirect(response: httpx.Response) -> None:
    """httpx would read it all, and unpack it, however long it is."""
    if response.has_redirect_location and isinstance(response.stream, httpx.SyncByteStream):
        response.stream.close()
        response.stream = httpx.ByteStream(b"")


def _fetched_by_ffmpeg(url: str, is_hls: bool) -> Pieces:
    with decoding.open_address(url, is_hls) as container:
        yield from decoding.pieces_of(container)
        if not container.duration:
            raise Unreachable("it ended")


def _mirrors(url: str, chunks: Iterator[bytes]) -> list[str] | None:
    content = bytes(islice(chain.from_iterable(chunks), LONGEST_PLAYLIST_BYTES))
    if b"#EXT-X-" in content:  # HLS, whose entries are a few seconds each
        return None
    listed = (urljoin(url, entry.location) for entry in playlists.entries(content))
    if mirrors := list(islice(filter(is_web_address, listed), MOST_MIRRORS)):
        return mirrors
    raise Undecodable("its playlist has no web address")
