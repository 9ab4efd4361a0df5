"""The listed people: reading their names, and telling a message of theirs from one that poses."""

from collections.abc import Iterator, Sequence
from functools import cache

from roomtone_hub.config.mail import Contact
from roomtone_hub.language.language import Language
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt
from roomtone_hub.skills.mail.messages import Message
from roomtone_hub.skills.shared.ownership import LONGEST_NAME, owned_by
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.pipeline import asking


class Contacts:
    def __init__(self, language: Language, listed: Sequence[Contact]) -> None:
        self._language, self.listed = language, listed
        self._names = cache(self._names_for)

    def read(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """The value is the name as it is listed."""
        for end, found, cost in self._names(tuple(self.of(asking().person))).read(reading, at):
            yield Found(end, found and found[0], cost)

    def read_possessive(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """Such as "Gran's"."""
        for end, word in enumerate(reading.words[at : at + LONGEST_NAME], at + 1):
            name = " ".join(reading.words[at:end])[:-1]
            if word.endswith("s") and self.called(name, asking().person):
                yield Found(end, name)

    def of(self, person: str | None) -> list[Contact]:
        """Their own come first, so that their "Mum" is theirs."""
        return sorted(owned_by(self.listed, person), key=lambda one: not one.person)

    def called(self, name: str, person: str | None) -> Contact | None:
        key = name_key(name)
        return next((one for one in self.of(person) if key in map(name_key, names_of(one))), None)

    def sender_of(self, message: Message, person: str | None) -> Contact | None:
        return next(
            (one for one in self.of(person) if one.address.lower() == message.address), None
        )

    def name_for(self, message: Message, person: str | None) -> str:
        """Anybody can call themselves Gran, so such a name gives way to the address."""
        if contact := self.sender_of(message, person):
            return contact.name
        is_fair = message.name and "@" not in message.name and not self.called(message.name, person)
        return message.name if is_fair else message.address

    def _names_for(self, contacts: tuple[Contact, ...]) -> Names[str]:
        return Names(self._language, [(name, name) for one in contacts for name in names_of(one)])


def names_of(contact: Contact) -> tuple[str, ...]:
    return contact.name, *contact.aliases
