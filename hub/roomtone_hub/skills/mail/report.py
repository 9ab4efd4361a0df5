"""Messages in words."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from roomtone_hub.language.language import Language, Wording
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.mail.choosing import Entry
from roomtone_hub.skills.mail.contacts import Contacts
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.mail.messages import MOST_LOOKED_AT, Body

MOST_SAID = 5
PIECE = 600  # characters, or about 40 seconds
_LINK = re.compile(r"[<\[(]?\b(https?://|www\.)\S*[^\s.,;:!?]", re.IGNORECASE)
_PAUSES = (re.compile(r"[.!?…]\s"), re.compile(r"\s"))


class Report:
    def __init__(
        self,
        language: Language,
        wording: Wording,
        contacts: Contacts,
        wake_word_model: str,
        now: Callable[[], datetime],
    ) -> None:
        self._wording, self._contacts, self._now = wording, contacts, now
        self._say, self._phrase, self._spoken = wording.say, wording.phrase, time_wording(language)
        own = re.findall(r"[^\W\d_]{2,}", Path(wake_word_model).stem)
        phrases = [wording.data["patterns"]["wake_word"], r"\W*".join(own)]
        self._wake_word = re.compile(rf"\b({'|'.join(filter(None, phrases))})\b", re.IGNORECASE)

    def overview(self, entries: Sequence[Entry], are_new: bool, person: str | None) -> list[str]:
        key = "new" if are_new else "found"
        oldest = {
            one.listing.messages[-1]
            for one in _cut({mailbox for _, mailbox in entries})
            if one.listing
        }
        may_be_more = any(one.message in oldest for one in entries)
        sentences = [self._say(f"at_least_{key}" if may_be_more else key, count=len(entries))]
        sentences += (self.heading(one, person, not are_new) for one in entries[:MOST_SAID])
        if len(entries) > MOST_SAID:
            sentences.append(self._say("more", count=len(entries) - MOST_SAID))
        return sentences

    def nothing(self, mailboxes: Sequence[Mailbox], are_new: bool) -> str:
        if are_new:
            return self._say("none_new")
        is_cut = any(_cut(mailboxes))
        return self._say("none_lately" if is_cut else "none_found", most=MOST_LOOKED_AT)

    def heading(self, entry: Entry, person: str | None, with_time: bool = True) -> str:
        now, message = self._now(), entry.message
        sender = self._contacts.name_for(message, person) or self._phrase("no_sender")
        subject = self._wording.patterns["subject_prefix"].sub("", message.subject)
        moment = self._spoken.moment(
            datetime.fromtimestamp(message.received, now.tzinfo), now.date()
        )
        return self._say(
            "heading_with_time" if with_time else "heading",
            sender=self._fit_to_say(sender),
            subject=_sentence(self._fit_to_say(subject) or self._phrase("no_subject")),
            moment=moment,
        )

    def piece(self, body: Body, start: int) -> tuple[list[str], int]:
        """The sentences from there on, and where the next piece starts: 0 if there is none."""
        text = " ".join(_sentence(self._fit_to_say(one)) for one in body.text.splitlines())[start:]
        if len(text) > PIECE:
            ends = (
                one.end()
                for pause in reversed(_PAUSES)
                for one in pause.finditer(text, PIECE // 2, PIECE)
            )
            *_, end = PIECE, *ends
            return [text[:end].strip()], start + end
        sentences = [text or self._say("no_text"), *[self._say("too_long")] * body.is_cut]
        if body.attachments:
            sentences.append(self._say("attachments", count=body.attachments))
        return sentences, 0

    def troubles(self, failed: Mapping[Mailbox, str]) -> Iterator[str]:
        for mailbox, why in failed.items():
            yield self._say("cannot_read", name=mailbox.name, why=self._phrase(why))

    def _fit_to_say(self, text: str) -> str:
        """A satellite that heard its wake word would take the next words for a command."""
        return self._wake_word.sub("…", _LINK.sub(self._phrase("link"), text))


def _cut(mailboxes: Iterable[Mailbox]) -> Iterator[Mailbox]:
    """Those with older messages than are looked at."""
    return (
        one
        for one in mailboxes
        if one.listing and one.listing.messages and one.listing.total > MOST_LOOKED_AT
    )


def _sentence(text: str) -> str:
    return text if text.endswith(tuple(".,:;!?…")) else f"{text}."
