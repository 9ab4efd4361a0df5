"""Who has written, and what. A message's words go into the reply alone: no step, LLM or record."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import RUN, Outcome, SkillError, arguments_of
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.skills.mail.base import MailSkill
from roomtone_hub.skills.mail.choosing import SEARCHES, Bookmark, Bookmarks, Chooser
from roomtone_hub.skills.mail.mailboxes import Mailbox, look_in
from roomtone_hub.skills.mail.messages import MailError
from roomtone_hub.skills.mail.report import Report
from roomtone_hub.skills.shared.online import ANSWER_WITHIN_S
from roomtone_hub.understanding.plan import Completeness, Step

MARK = "inbox.mark"
CHOICE = "choice"  # the slot that an offer to read asks for
FROM_BOOKMARK = {"agreed", "next", "rest", "that", "them", "place"}

Result = TypeVar("Result")
Words = Annotated[str, Field(max_length=100)]


class MailQuestion(BaseModel):
    sender: Words | None = None
    topic: Annotated[Words | None, Field(description="Words of its subject")] = None
    read_aloud: Annotated[bool, Field(description="Its text, and not only who wrote")] = False


class Inbox(MailSkill):
    id = "inbox"
    schema = MailQuestion
    fetched = True

    def __init__(
        self,
        language: Language,
        config: Config,
        mailboxes: Sequence[Mailbox],
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(language, config, mailboxes)
        self.bookmarks = Bookmarks(now)
        if mailboxes:
            self._chooser = Chooser(language, self.contacts, self.wording.words["small"], now)
            self._report = Report(
                language, self.wording, self.contacts, config.wake_word.model, now
            )

    def readers(self) -> Mapping[str, Reader]:
        words = self.words_reader(self.wording.words["not_in_a_name"])
        return {**super().readers(), "words": words}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        is_answer = dict(step.slots).keys() & {"agreed", "declined"}
        return step, Completeness.CLOSED if is_answer else Completeness.COULD_GO_ON

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        return (*more, Slot("read", True))

    def action_kind(self, step: Step) -> ActionKind:
        return ActionKind.MAIL

    def common_replies(self) -> Iterator[str]:
        if self.mailboxes:
            yield self.wording.say("none_new")
            yield from self._report.troubles(dict.fromkeys(self.mailboxes, "slow"))

    def foresee(self, step: Step, room: str) -> Outcome:
        """From the last look, which the server may yet outdate."""
        said, asker = _said(step), step.asker or Asker(room)
        try:
            mailboxes = self.mailboxes_for(step)
        except SkillError as error:
            return Outcome(str(error), failed=True)
        if "read" in said or step.intent == MARK or not all(one.listing for one in mailboxes):
            return Outcome()
        return self._overview(said, mailboxes, asker)[0]

    async def carry_out(self, step: Step, room: str) -> Outcome:
        said, asker = _said(step), step.asker or Asker(room)
        if "declined" in said:
            return Outcome(self.wording.say("left"))
        until = asyncio.get_running_loop().time() + ANSWER_WITHIN_S
        bookmark = self.bookmarks.of(asker) if FROM_BOOKMARK & said.keys() else None
        bookmark = None if (SEARCHES | {"whose"}) & said.keys() else bookmark
        troubles: list[str] = []
        try:
            mailboxes = self.mailboxes_for(step)
            if not bookmark:
                if said.keys() & {"that", "them"} and not SEARCHES & said.keys():
                    raise SkillError(self.wording.say("which"))
                failed = await look_in(mailboxes, until)
                troubles += self._report.troubles(failed)
                if not (mailboxes := [one for one in mailboxes if one not in failed]):
                    return Outcome(" ".join(troubles), failed=True)
                outcome, bookmark = self._overview(said, mailboxes, asker)
                self.bookmarks.put(asker, bookmark)
            if bookmark.entries and step.intent == MARK:
                outcome = await self._mark(said, bookmark, until)
            elif bookmark.entries and "read" in said:
                outcome = await self._read(said, bookmark, asker, until)
        except SkillError as error:
            outcome = Outcome(str(error), failed=True)
        return replace(outcome, text=" ".join([*troubles, outcome.text]))

    def _overview(
        self, said: Mapping[str, Any], mailboxes: Sequence[Mailbox], asker: Asker
    ) -> tuple[Outcome, Bookmark]:
        entries = self._chooser.choose(said, mailboxes, asker.person)
        are_new = not SEARCHES & said.keys()
        if not entries:
            return Outcome(self._report.nothing(mailboxes, are_new)), Bookmark((), 0)
        if "latest" in said:
            sentences, told = [self._report.heading(entries[0], asker.person)], 1
        else:
            sentences, told = self._report.overview(entries, are_new, asker.person), len(entries)
        offer = self.wording.say("offer", count=told)
        return _with_offer(sentences, offer, said), Bookmark(entries, told)

    async def _read(
        self, said: Mapping[str, Any], bookmark: Bookmark, asker: Asker, until: float
    ) -> Outcome:
        at, start = self._moved(said, bookmark)
        entry = bookmark.entries[at]
        body = await self._in_time(
            entry.mailbox.body_of(entry.message), entry.mailbox, until, "cannot_read"
        )
        sentences, read_to = await asyncio.to_thread(self._report.piece, body, start)
        self.bookmarks.put(asker, replace(bookmark, at=at, read_to=read_to))
        heading = [] if start else [self._report.heading(entry, asker.person)]
        has_next = at + 1 < bookmark.told
        offer = "offer_rest" if read_to else "offer_next" if has_next else None
        return _with_offer([*heading, *sentences], offer and self.wording.say(offer), said)

    def _moved(self, said: Mapping[str, Any], bookmark: Bookmark) -> tuple[int, int]:
        """Which message to read, and from where."""
        if bookmark.read_to and said.keys() & {"agreed", "rest"}:
            return bookmark.at, bookmark.read_to
        if "rest" in said and bookmark.at >= 0:
            raise SkillError(self.wording.say("no_rest"))
        at = bookmark.at + 1 if said.keys() & {"agreed", "next"} else max(bookmark.at, 0)
        if (at := int(said.get("place", at + 1)) - 1) >= len(bookmark.entries):
            raise SkillError(self.wording.say("no_more"))
        return at, 0

    async def _mark(self, said: Mapping[str, Any], bookmark: Bookmark, until: float) -> Outcome:
        entries = bookmark.entries[: max(bookmark.told, bookmark.at + 1)]
        if "that" in said:
            if not bookmark.entry:
                raise SkillError(self.wording.say("which"))
            entries = [bookmark.entry]
        for mailbox in dict.fromkeys(one.mailbox for one in entries):
            messages = [one.message for one in entries if one.mailbox is mailbox]
            await self._in_time(mailbox.mark_read(messages), mailbox, until, "cannot_mark")
        return Outcome(self.wording.say("marked", count=len(entries)))

    async def _in_time(
        self, work: Awaitable[Result], mailbox: Mailbox, until: float, key: str
    ) -> Result:
        try:
            async with asyncio.timeout_at(until):
                return await work
        except (MailError, TimeoutError) as error:
            why = self.wording.phrase(error.why if isinstance(error, MailError) else "slow")
            raise SkillError(self.wording.say(key, name=mailbox.name, why=why)) from None


def _said(step: Step) -> dict[str, Any]:
    if step.intent != RUN:
        return dict(step.slots) | ({"read": True} if step.about == "read" else {})
    asked = MailQuestion.model_validate(arguments_of(step))
    said = {"sender": asked.sender, "topic": asked.topic, "read": asked.read_aloud, "routed": True}
    return {key: value for key, value in said.items() if value}


def _with_offer(sentences: list[str], offer: str | None, said: Mapping[str, Any]) -> Outcome:
    """After the router's step, a yes would go to the LLM."""
    if not offer or "routed" in said:
        return Outcome(" ".join(sentences))
    return Outcome(" ".join([*sentences, offer]), asks_for=CHOICE)
