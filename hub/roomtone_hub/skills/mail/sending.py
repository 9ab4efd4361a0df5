"""Writing to a listed contact. It goes only once that very text has been read back and approved."""

import asyncio
import logging
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import RUN, Outcome, SkillError, Traits, arguments_of
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.free_text import TEXT_COST, WrittenWord, answer_reader, read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot
from roomtone_hub.skills.mail.base import MailSkill
from roomtone_hub.skills.mail.choosing import Bookmarks
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.mail.messages import Letter, MailError
from roomtone_hub.skills.mail.report import MOST_SAID
from roomtone_hub.skills.shared.online import ANSWER_WITHIN_S
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import asking
from roomtone_hub.understanding.plan import VERBATIM, Completeness, Step, is_query

log = logging.getLogger(__name__)

SUBJECT_WIDTH = 50  # of one that is the start of the text
REPLY_WITHIN_S = 120  # of the start of the reading
MOST_REMEMBERED = 100
_QUOTED = {'"': '"', "\u201c": "\u201d", "\u201e": "\u201c"}


class NewLetter(BaseModel):
    to: Annotated[str, Field(min_length=1, max_length=60, description="The contact's name")]
    text: Annotated[str, Field(min_length=1, max_length=1000, description="The whole message")]


class Draft(NamedTuple):
    mailbox: Mailbox
    letter: Letter


class Outbox(MailSkill):
    id = "outbox"
    schema = NewLetter
    outward = True

    def __init__(
        self,
        language: Language,
        config: Config,
        mailboxes: Sequence[Mailbox],
        bookmarks: Bookmarks,
        speakers: Speakers,
        tasks: Tasks,
    ) -> None:
        super().__init__(language, config, mailboxes)
        self._bookmarks, self._speakers, self._tasks = bookmarks, speakers, tasks
        self._last: dict[tuple[str, str | None], asyncio.Task[Outcome]] = {}  # by place and person

    def readers(self) -> Mapping[str, Reader]:
        subject = self.words_reader(self.wording.words["not_in_a_subject"])
        texts = {"text": _read_text, "answer": self._read_answer, "subject": subject}
        replies = {"reply": self._read_reply, "bare_text": self._read_bare_text}
        return {**super().readers(), **texts, **replies, "stranger": read_the_rest}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        if is_query(step.intent):
            return step, Completeness.CLOSED
        said = dict(step.slots)
        if "replying" in said and "answers" not in said:
            slots = (*step.slots, *self._answering(asking(), said.get("contact")))
            step = replace(step, slots=slots)
        names = tuple(value for slot, value in step.slots if slot == "contact")
        words, known = split_words(text := said.get("text", "")), self.wording.words
        has_text = not known["before_text"].issuperset(words) and words[0] not in known["indirect"]
        missing = "text" if names and not has_text else None
        if not (names or said.keys() & {"stranger", "replying"}):
            missing = "contact"
        step = replace(step, targets=names, missing=missing)
        if has_text or "stranger" in said:
            step = replace(step, slots=(*step.slots, VERBATIM))
        if not has_text:
            return step, Completeness.COULD_GO_ON
        # People pause between the sentences of a letter.
        return replace(step, name=text), Completeness.UNFINISHED

    def action_kind(self, step: Step) -> ActionKind:
        """Nobody is asked to approve what could not be sent."""
        try:
            if is_query(step.intent) or not self._draft(step):
                return ActionKind.ASK
        except SkillError:
            return ActionKind.ASK
        return super().action_kind(step)

    def traits(self, step: Step) -> Traits:
        try:
            draft = self._draft(step)
        except SkillError:
            draft = None
        words = self._in_words(draft, step) if draft else self.wording.phrase("action")
        return Traits(words.replace("{", "{{").replace("}", "}}"))

    def common_replies(self) -> Iterator[str]:
        return map(self.wording.say, ("going_slowly", "ask_text") if self.mailboxes else ())

    def can_be_corrected(self, step: Step) -> bool:
        """Until it is sent."""
        return not step.approval

    def foresee(self, step: Step, room: str) -> Outcome:
        if is_query(step.intent):
            asker = step.asker or Asker(room)
            if not (sending := self._last.get((asker.place, asker.person))):
                return Outcome(self.wording.say("none_sent"))
            return sending.result() if sending.done() else Outcome(self.wording.say("still_trying"))
        try:
            if draft := self._draft(step):
                return Outcome(self.wording.say("sent", to=self._names(draft.letter)))
        except SkillError as error:
            return Outcome(str(error), failed=True)
        return Outcome(self.wording.say(f"ask_{step.missing}"), step.missing)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        foreseen, asker = self.foresee(step, room), step.asker or Asker(room)
        if foreseen.failed or is_query(step.intent) or not (draft := self._draft(step)):
            return foreseen
        if not step.approval:
            return Outcome(self.wording.say("run_unapproved"), failed=True)
        sending = self._tasks.start(self._send(draft, foreseen))
        self._last = dict([*self._last.items()][-MOST_REMEMBERED:])
        self._last[asker.place, asker.person] = sending
        await asyncio.wait([sending], timeout=ANSWER_WITHIN_S)
        if sending.done():
            return sending.result()
        if asker.is_in_a_room:
            self._tasks.start(self._tell_if_it_fails(sending, room))
        return Outcome(self.wording.say("going_slowly"))

    def _draft(self, step: Step) -> Draft | None:
        """None, while it lacks something. The same step always gives the same one."""
        said, say = dict(step.slots), self.wording.say
        able = [one for one in self.mailboxes_for(step) if one.post]
        if not able:
            raise SkillError(say("read_only"))
        if step.missing:
            return None
        names, text = step.targets, step.name or ""
        if step.intent == RUN:
            written = NewLetter.model_validate(arguments_of(step))
            names, text = (written.to,), written.text
        if "replying" in said and not names:
            raise SkillError(say("not_a_contact" if "answers" in said else "nothing_to_answer"))
        to = [self.contacts.called(name, step.person) for name in names]
        if "stranger" in said or not (to and all(to)):
            raise SkillError(say("not_a_contact"))
        mailbox = max(able, key=lambda one: (one.name == said.get("mailbox"), bool(one.person)))
        start = textwrap.shorten(text, SUBJECT_WIDTH, placeholder=" …")
        contacts = [*dict.fromkeys(filter(None, to))]
        return Draft(
            mailbox, Letter(contacts, said.get("subject", start), text, said.get("answers", ""))
        )

    def _answering(self, asker: Asker, named: str | None) -> Iterator[Slot]:
        """A reply goes to the contact's listed address, whatever the message asks for.

        It takes its subject only from a message that the asker has just been told of.
        """
        if not (bookmark := self._bookmarks.of(asker)):
            return
        wanted = named and self.contacts.called(named, asker.person)
        told = bookmark.entries[: min(bookmark.told, MOST_SAID)] if named else ()
        for message, mailbox in filter(None, (bookmark.entry, *told)):
            contact = self.contacts.sender_of(message, asker.person)
            if named and contact != wanted:
                continue
            yield Slot("answers", message.message_id)
            if contact:
                subject = self.wording.patterns["subject_prefix"].sub("", message.subject)
                if not named:
                    yield Slot("contact", contact.name)
                yield Slot("mailbox", mailbox.name)
                yield Slot("subject", f"Re: {subject}".strip())
            return

    def _in_words(self, draft: Draft, step: Step) -> str:
        said, letter = dict(step.slots), draft.letter
        key = "reply" if "answers" in said else "send_about" if "subject" in said else "send"
        names = {"name": draft.mailbox.name, "to": self._names(letter)}
        return self.wording.phrase(key, subject=letter.subject, text=letter.text, **names)

    def _names(self, letter: Letter) -> str:
        return self.language.listed([one.name for one in letter.to])

    async def _send(self, draft: Draft, sent: Outcome) -> Outcome:
        try:
            await draft.mailbox.send(draft.letter)
        except MailError as error:
            log.warning("Cannot send from the %s mailbox: %s", draft.mailbox.name, error)
            why = "" if error.why == "unsure" else self.wording.phrase(error.why)
            return Outcome(self.wording.say("not_sent" if why else "unsure", why=why), failed=True)
        return sent

    async def _tell_if_it_fails(self, sending: asyncio.Task[Outcome], room: str) -> None:
        if (outcome := await sending).failed:
            await self._speakers.announce(room, outcome.text)

    def _read_reply(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """A bare "reply" is to an announcement, unless a message has just been read."""
        if reading.words[at] in self.wording.words["reply"]:
            bookmark = self._bookmarks.of(asking(), REPLY_WITHIN_S)
            if bookmark and bookmark.at >= 0:
                yield Found(at + 1, True)

    def _read_bare_text(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if reading.words[at] not in self.wording.words["before_a_name"]:
            yield from _read_text(reading, at)

    def _read_answer(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """All of it, though a request would not count the "Hi" or the "can you" at its start."""
        if at == 0 and any(answer_reader(self.language)(reading, at)):
            yield from _read_text(reading, at)


def _read_text(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """The rest exactly as it was written, with its "please" and its question mark."""
    words, text = reading.words, " ".join(reading.words[at:])
    before, first = words[max(at - 1, 0)], words[at]
    if isinstance(before, WrittenWord) and isinstance(first, WrittenWord):
        text = first.source.string[min(before.source.end(), first.source.start()) if at else 0 :]
    text = "".join(filter(str.isprintable, " ".join(text.split()))).lstrip(" ,:")
    if (closing := _QUOTED.get(text[:1])) and text.rstrip(".").endswith(closing):
        text = text.rstrip(".")[1:-1]
    yield Found(len(words), text[:1].upper() + text[1:], TEXT_COST * (len(words) - at))
