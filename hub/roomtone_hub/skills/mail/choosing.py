"""Which messages someone means, and how far they have got with them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.skills.mail.contacts import Contacts
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.mail.messages import Message
from roomtone_hub.support.words import split_words

KEPT_FOR_S = 600
SEARCHES = {"sender", "contact", "topic", "period", "latest"}  # with none, it is the new ones
SHORTEST_MISSPELT = 4  # letters: "Anne" is "Ann", but "Tim" is not "Tom"


class Entry(NamedTuple):
    message: Message
    mailbox: Mailbox


@dataclass(frozen=True)
class Bookmark:
    entries: Sequence[Entry]
    told: int  # how many of them the reply counted
    at: int = -1  # the one that was read last
    read_to: int = 0  # in its text, if there is more

    @property
    def entry(self) -> Entry | None:
        """What "that email" is, if it is plain."""
        return self.entries[max(self.at, 0)] if self.at >= 0 or self.told == 1 else None


class Bookmarks:
    """One for each person in each place. Any thread may call `of`."""

    def __init__(self, now: Callable[[], datetime]) -> None:
        self._now = now
        self._kept: dict[tuple[str, str | None], tuple[Bookmark, float]] = {}

    def of(self, asker: Asker, within_s: float = KEPT_FOR_S) -> Bookmark | None:
        bookmark, put_at = self._kept.get((asker.place, asker.person), (None, 0))
        is_recent = self._stamp() - put_at < within_s
        return bookmark if bookmark and bookmark.entries and is_recent else None

    def put(self, asker: Asker, bookmark: Bookmark) -> None:
        now = self._stamp()
        recent = {key: one for key, one in self._kept.items() if now - one[1] < KEPT_FOR_S}
        self._kept = recent | {(asker.place, asker.person): (bookmark, now)}

    def _stamp(self) -> float:
        return self._now().timestamp()


@dataclass
class Chooser:
    language: Language
    contacts: Contacts
    small_words: frozenset[str]
    now: Callable[[], datetime]

    def choose(
        self, said: Mapping[str, Any], mailboxes: Sequence[Mailbox], person: str | None
    ) -> list[Entry]:
        """The newest first."""
        entries = [
            Entry(message, one)
            for one in mailboxes
            if one.listing
            for message in one.listing.messages
        ]
        if "new" in said or not SEARCHES & said.keys():
            entries = [one for one in entries if one.message.is_unread]
        if period := said.get("period"):
            first, last = self._period(period)
            entries = [one for one in entries if first <= one.message.received < last]
        if sender := said.get("contact") or said.get("sender"):
            entries = self._from(sender, entries, person)
        if topic := said.get("topic"):
            entries = [one for one in entries if self._has_words(one.message.subject, topic)]
        return sorted(entries, key=lambda one: one.message, reverse=True)

    def _from(self, sender: str, entries: list[Entry], person: str | None) -> list[Entry]:
        if contact := self.contacts.called(sender, person):
            return [one for one in entries if one.message.address == contact.address.lower()]
        return [one for one in entries if self._is_from(one.message, sender)]

    def _is_from(self, message: Message, sender: str) -> bool:
        """The "school" is also "office@hillschool.example"."""
        words = split_words(f"{message.name} {message.address}")
        domain = message.address.partition("@")[2].rpartition(".")[0]

        def is_there(word: str) -> bool:
            alike = (one for one in words if max(len(one), len(word)) >= SHORTEST_MISSPELT)
            is_near = any(one[0] == word[0] and OSA.distance(one, word) <= 1 for one in alike)
            return is_near or word in words or (len(word) >= SHORTEST_MISSPELT and word in domain)

        return all(map(is_there, self._telling(sender)))

    def _has_words(self, subject: str, topic: str) -> bool:
        stem, words = self.language.stem, split_words(subject)
        return all(
            any(one[:2] == word[:2] and stem(one) == stem(word) for one in words)
            for word in self._telling(topic)
        )

    def _telling(self, said: str) -> list[str]:
        words = split_words(said)
        return [one for one in words if one not in self.small_words] or words

    def _period(self, period: str) -> tuple[float, float]:
        now = self.now()
        first, last = {"today": (0, -1), "yesterday": (1, 0), "week": (6, -1)}[period]
        days = (now.date() - timedelta(back) for back in (first, last))
        start, end = (datetime.combine(day, time(), now.tzinfo).timestamp() for day in days)
        return start, end
