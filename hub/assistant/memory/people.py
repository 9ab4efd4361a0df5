"""Who is asking. A token, a chat's id or a private room settles it; a said name is only a claim."""

from collections.abc import Callable, Iterable

from hub.asker import CHAT, IN_A_ROOM, Asker
from hub.assistant.memory.facts import Claimed, Owner
from hub.config.memory import MemorySettings

CLAIM_LASTS_S = 600  # talking on does not renew it, as someone else may have taken over
TAKEN_ON_TRUST = (*IN_A_ROOM, CHAT)  # a chat with no person has the owner's token


class People:
    def __init__(self, settings: MemorySettings, clock: Callable[[], float]) -> None:
        self._private_rooms, self._clock = settings.private_rooms, clock
        self.known = frozenset([*settings.people, *settings.private_rooms.values()])
        self._claims: dict[str, tuple[str | None, float]] = {}  # by place, with when it lapses

    def meet(self, names: Iterable[str]) -> None:
        self.known = self.known.union(names)  # a new set, as other threads read it

    def speaker(self, asker: Asker) -> Owner:
        if asker.person:
            return asker.person.lower()
        # A chat may name any room, so only someone who is in it counts as its owner.
        resident = self._private_rooms.get(asker.room or "") if asker.is_in_a_room else None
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
            return asker.person.lower() == name
        if asker.channel not in TAKEN_ON_TRUST:
            return name is None
        now = self._clock()
        current = {place: one for place, one in self._claims.items() if now < one[1]}
        self._claims = current | {asker.place: (name, now + CLAIM_LASTS_S)}
        return True
