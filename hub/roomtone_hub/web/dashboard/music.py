"""What is playing, with its queue, and the controls for it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal, Self

from fastapi import APIRouter, HTTPException, Query
from pydantic import Field, model_validator

from roomtone_hub.config.fields import Room, Section
from roomtone_hub.home.asker import DASHBOARD, Asker
from roomtone_hub.music.jukebox import Jukebox
from roomtone_hub.music.terms import NowPlaying, Trouble
from roomtone_hub.skills.music.controls import Control, step_for_control
from roomtone_hub.store.traces import Trace
from roomtone_hub.understanding.plan import Step

SHOWN = 20  # of the tracks to come
DRIFT_S = 0.5

_NEEDS = {"play": "id", "remove": "id", "seek": "position_s", "add": "words"}

Take = Callable[[Step, Asker], Awaitable[Trace]]


class QueueCommand(Section):
    room: Room
    action: Control
    id: Annotated[int, Field(strict=True, ge=0)] | None = None
    position_s: Annotated[float, Field(strict=True, ge=0, le=10**6)] | None = None
    words: Annotated[str, Field(max_length=200, pattern=r"\w")] | None = None
    next: Annotated[bool, Field(strict=True)] = False

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if (needed := _NEEDS.get(self.action)) and getattr(self, needed) is None:
            raise ValueError(f"{self.action} needs {needed}")
        return self


class PlaybackCommand(Section):
    room: Room
    action: Literal["pause", "resume", "next"]


@dataclass
class MusicViews:
    music: Jukebox
    now: Callable[[], datetime]
    _moments: dict[tuple[str, str], float] = field(default_factory=dict)

    def all_now(self) -> list[dict[str, object]]:
        """Nothing in them changes with time alone."""
        views = (self.of(one, 0, SHOWN) for one in self.music.playing())
        return [view if view["paused"] else view | {"position_s": None} for view in views]

    def of(self, music: NowPlaying, offset: int, limit: int) -> dict[str, object]:
        room = music.rooms[0]
        session = self.music.session_in(room)
        progress, (entries, to_come) = session.progress(), session.upcoming(offset, limit)
        gone_s = progress.position_s if progress and not music.paused else None
        sleep_s = None if music.sleeps_at_end else music.sleep_in_s
        return {
            "rooms": music.rooms,
            "source": music.source,
            "paused": music.paused,
            "title": music.title,
            "artist": music.artist,
            "album": music.album,
            "length_s": round(progress.length_s, 1) or None if progress else None,
            "position_s": round(progress.position_s, 1) if progress else None,
            "started_at": None if gone_s is None else self._steady(room, "start", -gone_s, DRIFT_S),
            "sleeps_at": self._steady(room, "sleep", sleep_s, 1 + DRIFT_S) if sleep_s else None,
            "sleeps_at_end": music.sleeps_at_end,
            "can_seek": bool(progress),
            "can_edit": session.can_edit,
            "to_come": to_come,
            "upcoming": [one._asdict() for one in entries],
        }

    def _steady(self, room: str, what: str, in_s: float, within_s: float) -> float:
        """The Unix time of it. Two clocks never quite agree, and that must not be news."""
        moment = round(self.now().timestamp() + in_s, 1)
        if abs(moment - self._moments.get((room, what), 0)) > within_s:
            self._moments[room, what] = moment
        return self._moments[room, what]


def music_routes(views: MusicViews, take: Take) -> APIRouter:
    routes, music = APIRouter(), views.music

    def playing_in(room: str, status: int) -> NowPlaying:
        if not (found := [one for one in music.playing() if room in one.rooms]):
            raise HTTPException(status, f"Nothing is playing in the {room}.")
        return found[0]

    @routes.get("/queue")
    async def queue(
        room: Room,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> dict[str, object]:
        """Give what a room is playing, how far it has got, and what is to come."""
        with suppress(Trouble):  # what plays is worth showing, even if Spotify hides its queue
            await music.look_at_queue(room)
        return views.of(playing_in(room, 404), offset, limit)

    @routes.post("/queue")
    async def change_queue(command: QueueCommand) -> dict[str, object]:
        """Move about in a room's queue, or change it."""
        if command.action != "add":  # or it would be for the music of another room
            playing_in(command.room, 409)
        value = getattr(command, _NEEDS.get(command.action, "id"))
        step = step_for_control(command.action, value, command.next)
        trace = await take(step, Asker(command.room, DASHBOARD, f"music in {command.room}"))
        if trace.outcome == "failed":
            raise HTTPException(409, trace.reply)
        return vars(trace)

    @routes.post("/playback", status_code=204)
    async def change_playback(playback: PlaybackCommand) -> None:
        """Pause, resume or skip what a room is playing."""
        await change_queue(QueueCommand(room=playback.room, action=playback.action))

    return routes
