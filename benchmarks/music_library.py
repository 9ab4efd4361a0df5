"""Made-up things to listen to: a book, a playlist and a podcast, of any size."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import formatdate
from pathlib import Path

import numpy as np
from aiohttp import web

from roomtone_sim.tunes import write_track

RATE = 8000
NOTES = "<p>In this episode we talk about it all.</p>" * 100


def write_library(folder: Path, chapters: int, playlist_tracks: int) -> None:
    """The book is one file, which a cue sheet divides into chapters of a minute."""
    _write_quiet(folder / "Song.wav", 120)
    (folder / "Party.m3u").write_text("Song.wav\n" * playlist_tracks)
    _write_quiet(folder / "Audiobooks/Walk.flac", 60 * chapters, rate=100)
    cues = (f"TRACK {n + 1} AUDIO\nINDEX 01 {n}:00:00\n" for n in range(chapters))
    head = 'TITLE "The Long Walk"\nFILE "Walk.flac" WAVE\n'
    (folder / "Audiobooks/Walk.cue").write_text(head + "".join(cues))


@asynccontextmanager
async def serving_podcast(folder: Path, episodes: int) -> AsyncIterator[int]:
    """Yield the port of /feed.xml."""
    await asyncio.to_thread(_write_quiet, folder / "episode.mp3", 300)
    app = web.Application()
    app.add_routes([web.static("/", folder)])
    await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        port = runner.addresses[0][1]
        items = "".join(
            f"<item><title>Part {n}</title><guid>{n}</guid><pubDate>{formatdate(86_400 * n)}"
            f"</pubDate><description><![CDATA[{NOTES}]]></description>"
            f'<enclosure url="http://127.0.0.1:{port}/episode.mp3" type="audio/mpeg"/></item>'
            for n in range(episodes, 0, -1)
        )
        (folder / "feed.xml").write_text(f'<rss version="2.0"><channel>{items}</channel></rss>')
        yield port
    finally:
        await runner.cleanup()


def _write_quiet(path: Path, seconds: int, rate: int = RATE) -> None:
    """So that only replies are heard."""
    write_track(path, np.zeros(seconds * rate), {}, rate)
