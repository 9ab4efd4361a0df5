"""What reading mail and sending it have in common."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from roomtone_hub.actions.skill import Skill, SkillError
from roomtone_hub.config import Config
from roomtone_hub.language.free_text import TEXT_COST, as_written
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader
from roomtone_hub.skills.mail.contacts import Contacts, names_of
from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.shared.ownership import Owned, is_called, owned_by, whose_reader
from roomtone_hub.understanding.plan import Step

MOST_WORDS = 8  # of a name or a subject


class MailSkill(Skill):
    is_private = True
    joins_conversation = False

    def __init__(self, language: Language, config: Config, mailboxes: Sequence[Mailbox]) -> None:
        super().__init__(language)
        self.mailboxes, self.contacts = mailboxes, Contacts(language, config.contact)
        if not mailboxes:  # then its sentences are left to any plug-in or agent that does mail
            self.off, self.description = self.wording.say("not_set_up"), ""
            self.wording.data["sentences"] = []

    def readers(self) -> Mapping[str, Reader]:
        contacts = {"contact": self.contacts.read, "contacts": self.contacts.read_possessive}
        return {**contacts, "whose": whose_reader(self.mailboxes)}

    def names(self) -> Mapping[Reader, Sequence[str]]:
        shared = self.contacts.of(None) if self.mailboxes else []
        return {self.contacts.read: [name for one in shared for name in names_of(one)]}

    def is_personal(self, step: Step) -> bool:
        things: list[Owned] = [*self.mailboxes, *self.contacts.listed]
        return any(one.person for one in things)

    def is_off_the_record(self, intent: str, failed: bool) -> bool:
        return True

    def mailboxes_for(self, step: Step) -> list[Mailbox]:
        """The household's and the asker's own, or those that were named. Raises `SkillError`."""
        whose = dict(step.slots).get("whose")
        named = (one for one in self.mailboxes if not whose or is_called(one, whose))
        if not (mailboxes := owned_by(named, step.person)):
            raise SkillError(self.off or self.wording.say("not_yours"))
        return mailboxes

    @staticmethod
    def words_reader(ends: Collection[str]) -> Reader:
        """Any few words, whatever a mailbox holds, up to one of `ends`."""

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            for end in range(at + 1, min(at + MOST_WORDS, len(reading.words)) + 1):
                if reading.words[end - 1] in ends:
                    return
                yield Found(end, as_written(reading.words[at:end]), TEXT_COST * (end - at))

        return read
