"""Who is asking. A token, a chat's id or a private room settles it; a said name is only a claim."""

from collections.abc import Callable, Iterable

from roomtone_hub.config.memory import MemorySettings
from roomtone_hub.home.asker import CHAT, IN_A_ROOM, Asker
from roomtone_hub.memory.facts import Claimed, Owner
from roomtone_hub.support.words import name_key

CLAIM_LASTS_S = 600  # talking on does not renew it, as someone else may have taken over
TAKEN_ON_TRUST = (*IN_A_ROOM, CHAT)  # a chat with no person has the owner's token


class People:
    def __init__(self, settings: MemorySettings, clock: Callable[[], float]) -> None:
        self._private_rooms = {name_key(room): one for room, one in settings.private_rooms.items()}
        self._clock = clock
        self.known = frozenset([*settings.people, *settings.private_rooms.values()])
        self._with_facts: tuple[str, ...] = ()
        self._claims: dict[str, tuple[str | None, float]] = {}  # by place, with when it lapses

    def meet(self, names: Iterable[str]) -> None:
        self._with_facts = tuple(dict.fromkeys([*self._with_facts, *names]))
        self.known = self.known.union(self._with_facts)  # a new set, as other threads read it

    def called(self, name: str) -> str:
        """The spelling under which the person's facts are kept, if there are any."""
        same = [one for one in self._with_facts if name_key(one) == name_key(name)]
        return same[0] if same and name.lower() not in same else name.lower()

    def speaker(self, asker: Asker) -> Owner:
        if asker.person:
            return self.called(asker.person)
        # A chat may name any room, so only someone who is in it counts as its owner.
        resident = (
            self._private_rooms.get(name_key(asker.room or "")) if asker.is_in_a_room else None
        )
        resident = resident and self.called(resident)
        claimed, lapses = self._claims.get(asker.place, (None, None))
        if lapses is None or self._clock() >= lapses or claimed == resident:
            return resident
        return Claimed(claimed) if claimed else None

    def person_of(self, asker: Asker) -> str | None:
        """Whose things the asker may open and own. A claimed name gives the household's."""
        speaker = self.speaker(asker)
        return speaker if isinstance(speaker, str) else None

    def claim(self, asker: Asker, name: str | None) -> bool:
        """Take the speaker to be `name`, or a guest, unless a token or a chat says otherwise."""
        if asker.person:
            return name_key(asker.person) == name_key(name or "")
        if asker.channel not in TAKEN_ON_TRUST:
            return name is None
        now = self._clock()
        current = {place: one for place, one in self._claims.items() if now < one[1]}
        self._claims = current | {asker.place: (name and self.called(name), now + CLAIM_LASTS_S)}
        return True
