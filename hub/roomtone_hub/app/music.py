"""Starting the jukebox, with the sources that are set up."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import datetime

from roomtone_hub.config import Config
from roomtone_hub.language.language import Language
from roomtone_hub.music.bookmarks import Bookmarks
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.folder import MusicFolder
from roomtone_hub.music.jukebox import Jukebox
from roomtone_hub.music.library import Library
from roomtone_hub.music.names import music_words
from roomtone_hub.music.podcasts import Podcasts
from roomtone_hub.music.room_playback import RoomPlayback
from roomtone_hub.music.sessions import Announce, MusicSessions
from roomtone_hub.store.database import Database
from roomtone_hub.support.health import Health


@asynccontextmanager
async def playing_music(
    config: Config,
    database: Database,
    playback: RoomPlayback,
    announce: Announce,
    health: Health,
    now: Callable[[], datetime],
    language: Language,
) -> AsyncIterator[Jukebox]:
    settings, sessions = config.music, MusicSessions(playback, announce, language)
    words = music_words(language)
    folder = spotify = None
    async with AsyncExitStack() as stack:
        if await asyncio.to_thread(settings.uses_spotify, config.data_dir):
            from roomtone_hub.connectors.spotify.service import Spotify

            spotify = await stack.enter_async_context(Spotify.running(config, sessions, now))
            health.extend([spotify.account_status, spotify.connect_status])
        bookmarks = Bookmarks(database, now)
        stack.push_async_callback(bookmarks.save)  # once the sessions have noted where they ended
        await stack.enter_async_context(aclosing(sessions.tasks))
        listed = Catalogue(words, stations=settings.station, podcasts=settings.podcast)
        if settings.folder or settings.audiobooks:
            folder = MusicFolder(settings, listed, database, words)
            sessions.tasks.start(folder.keep_scanning())
            health.append(folder.status)
        if folder or settings.podcast:
            await bookmarks.load()
            sessions.tasks.start(bookmarks.keep_saving())
        podcasts = Podcasts(database, sessions.tasks, now)
        yield Jukebox(sessions, Library(words, listed, folder, bookmarks, podcasts), spotify)
