"""Short-term memory: the recent exchanges of one speaker in one place, and a summary of the rest.

A session belongs to a proved person or to the household, and is never shown to anyone else.
"""

import asyncio
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NoReturn

from pydantic import TypeAdapter, ValidationError

from roomtone_hub.home.asker import Asker
from roomtone_hub.llm.endpoint import CUT_SHORT
from roomtone_hub.memory.forgotten import Forgotten
from roomtone_hub.memory.learner import Clues
from roomtone_hub.store.database import Database, StoreError
from roomtone_hub.store.traces import FORGET_EVERY_S, Origin, TurnOutcome
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

MOST_SESSIONS = 500  # of one person on one channel; past it, their least recent goes
MOST_CLUES = 500
MOST_EXCHANGES = 100
MOST_CHARACTERS = 20_000  # of a reply that is kept; only an outside agent writes more


@dataclass
class Exchange:
    at: datetime
    said: str
    reply: str  # as far as it was heard
    picture: str = ""  # its description
    skill: str = ""  # the one that answered, if any
    arguments: str = ""  # JSON
    is_summarised: bool = False
    # As in `Origin`.
    drew_on: list[int] = field(default_factory=list)
    given: list[int] | None = None
    claimed: str | None = None
    # For a chat's screen.
    is_for_the_llm: bool = True
    is_prose: bool = True  # a model wrote the reply, so it may be Markdown
    outcome: TurnOutcome | None = None  # None once the reply is erased
    failure: str = ""  # why the model gave no answer

    def after(self, forgotten: Forgotten, person: str | None) -> "Exchange | None":
        """What forgetting leaves of it."""
        words = f"{self.said} {self.picture} {self.reply}"
        origin = Origin(person, self.drew_on, self.given, self.claimed)
        if forgotten.takes_all(words, origin):
            return None
        is_spared = not forgotten.takes_reply(words, origin)
        return self if is_spared else replace(self, reply="", arguments="", outcome=None)


@dataclass(eq=False)
class Session:
    asker: Asker  # with the person whose it is
    last_at: datetime
    exchanges: list[Exchange] = field(default_factory=list)
    summary: str = ""
    summary_since: datetime | None = None  # the time of the oldest exchange in it
    clues: Clues = field(default_factory=dict)
    edition: int = 0  # rises when words are taken out, which makes work on the old ones stale

    @property
    def key(self) -> str:
        return _key(self.asker)

    @property
    def for_the_llm(self) -> list[Exchange]:
        return [one for one in self.exchanges if one.is_for_the_llm]

    @property
    def recent(self) -> list[Exchange]:
        return [one for one in self.for_the_llm if not one.is_summarised]

    def forget(self, forgotten: Forgotten) -> bool:
        """Return whether anything changed."""
        left = [one.after(forgotten, self.asker.person) for one in self.exchanges]
        clues = {one: words for one, words in self.clues.items() if one not in forgotten.ids}
        # What went into such a summary was not recorded.
        may_be_summarised = self.summary and any(one.given is None for one in self.exchanges)
        is_in_reach = any(one.person in (None, self.asker.person) for one in forgotten.wordings)
        if (left, clues) == (self.exchanges, self.clues) and not (
            may_be_summarised and is_in_reach
        ):
            return False
        self.exchanges, self.clues = [one for one in left if one], clues
        self.drop_summary()
        for one in self.exchanges:
            one.is_summarised = False  # so the summary is made again, from what is left
        return True

    def drop_summary(self) -> None:
        self.summary, self.summary_since = "", None
        held = {one for each in self.exchanges for one in (*each.drew_on, *(each.given or ()))}
        self.clues = {one: words for one, words in self.clues.items() if one in held}
        self.edition += 1


_SESSION = TypeAdapter(Session)


class Sessions:
    def __init__(
        self,
        database: Database,
        keep_days: int,
        idle_minutes: int,
        person_of: Callable[[Asker], str | None],
        now: Callable[[], datetime],
    ) -> None:
        self._database, self._person_of, self._now = database, person_of, now
        self._keep, self._idle = timedelta(days=keep_days), timedelta(minutes=idle_minutes)
        self._sessions: dict[str, Session] = {}
        self._unpurged: set[str] = set()  # on the disk, so a second try must write them
        self._writes = Tasks()
        self.version = secrets.randbits(48)  # it moves with any chat, for a page that shows one

    async def load(self) -> None:
        if not self._keep:  # the setting may be new
            await self._database.execute("DELETE FROM sessions")
        for row in await self._database.execute("SELECT key, state FROM sessions"):
            try:
                session = _SESSION.validate_json(row["state"])
            except ValidationError:  # SQLite cannot tell if the last page of a long row is bad
                log.error("A conversation is damaged, and has been dropped")
                await self._database.execute("DELETE FROM sessions WHERE key = ?", [row["key"]])
            else:
                self._sessions[session.key] = session
        self.expire()

    async def flush(self) -> None:
        await self._writes.finish()

    def listed(self) -> list[Session]:
        """The latest first."""
        self.expire()
        return sorted(self._sessions.values(), key=lambda one: one.last_at, reverse=True)

    def find(self, asker: Asker) -> Session | None:
        key = _key(self._owner(asker))
        if session := self._sessions.get(key):
            self._expire(session)
        return self._sessions.get(key)

    def of(self, asker: Asker) -> Session:
        """A new one is kept only once it has an exchange."""
        return self.find(asker) or Session(self._owner(asker), self._now())

    def add(self, session: Session, exchange: Exchange, clues: Clues) -> Session:
        session = self._sessions.setdefault(session.key, session)
        if len(exchange.reply) > MOST_CHARACTERS:
            exchange.reply = exchange.reply[:MOST_CHARACTERS] + CUT_SHORT
        session.exchanges = [*session.exchanges, exchange][-MOST_EXCHANGES:]
        session.clues = dict([*(session.clues | clues).items()][-MOST_CLUES:])
        session.last_at = self._now()
        self.save(session)
        whose = session.asker.person, session.asker.channel
        theirs = [
            one for one in self._sessions.values() if (one.asker.person, one.asker.channel) == whose
        ]
        if len(theirs) > MOST_SESSIONS:
            self._remove(min(theirs, key=lambda one: one.last_at))
        return session

    async def delete(self, asker: Asker) -> None:
        if session := self.find(asker):
            self._remove(session)
        await self.flush()

    def elsewhere(self, asker: Asker, room: str | None) -> Session | None:
        """The asker's latest conversation in another place. Only a named person's chats count."""
        owner = self._owner(asker)
        for session in self.listed():
            other = session.asker
            is_theirs = other.person == owner.person and session.key != _key(owner)
            is_open = owner.person or (other.is_in_a_room and owner.is_in_a_room)
            if is_theirs and is_open and session.for_the_llm and room in (None, other.place):
                return session
        return None

    def move(self, session: Session, asker: Asker) -> None:
        """It takes the place of the asker's own. A chat keeps its copy, which is on a screen."""
        exchanges = [replace(one) for one in session.for_the_llm]
        moved = replace(session, asker=self._owner(asker), last_at=self._now(), exchanges=exchanges)
        if session.asker.is_in_a_room:
            self._remove(session)
        self._sessions[moved.key] = moved
        self.save(moved)

    def taken_by(self, forgotten: Forgotten) -> int:
        """How many exchanges would lose words."""
        return sum(
            one.after(forgotten, session.asker.person) != one
            for session in self._sessions.values()
            for one in session.exchanges
        )

    async def purge(self, forgotten: Forgotten) -> None:
        """Raises `StoreError`."""
        self._unpurged |= {key for key, one in self._sessions.items() if one.forget(forgotten)}
        self.version += 1
        for key in [*self._unpurged]:
            if key in self._sessions and not self._sessions[key].exchanges:
                del self._sessions[key]
            await self._write(key)
            self._unpurged.discard(key)

    async def keep_expiring(self) -> NoReturn:
        while True:
            await asyncio.sleep(FORGET_EVERY_S)
            self.expire()

    def expire(self) -> None:
        for session in list(self._sessions.values()):
            self._expire(session)

    def save(self, session: Session) -> None:
        self.version += not session.asker.is_in_a_room
        if self._keep:
            self._writes.start(self._write_or_log(session.key))

    def _owner(self, asker: Asker) -> Asker:
        return replace(asker, person=self._person_of(asker))

    def _expire(self, session: Session) -> None:
        now = self._now()
        oldest = now - (self._keep + self._database.clock.doubt() if self._keep else self._idle)
        kept = [one for one in session.exchanges if one.at >= oldest]
        if not kept or (session.asker.is_in_a_room and now - session.last_at > self._idle):
            self._remove(session)
            return
        is_stale = session.summary_since is not None and session.summary_since < oldest
        if is_stale or len(kept) < len(session.exchanges):
            session.exchanges = kept
            session.drop_summary()
            self.save(session)

    def _remove(self, session: Session) -> None:
        del self._sessions[session.key]
        session.exchanges = []  # a turn that is under way would bring them back
        session.drop_summary()
        self.save(session)

    async def _write_or_log(self, key: str) -> None:
        try:
            await self._write(key)
        except StoreError as error:  # a full disk must not silence the house
            log.error("%s", error)

    async def _write(self, key: str) -> None:
        """Store what is so now, and not what was when this was asked for."""
        if self._keep and (session := self._sessions.get(key)):
            state = _SESSION.dump_json(session).decode()
            await self._database.execute("REPLACE INTO sessions VALUES (?, ?)", [key, state])
        else:
            await self._database.execute("DELETE FROM sessions WHERE key = ?", [key])


def _key(owner: Asker) -> str:
    return f"{owner.place}\t{owner.person or ''}"
