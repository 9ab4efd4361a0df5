"""The actions that wait for approval, and who may give it (docs/channels.md#approvals)."""

import secrets
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from hub.asker import CHAT, MCP, TELEGRAM, TELEGRAM_GUEST, Asker
from hub.understanding.plan import Step

PROPOSED = "proposed"  # the slot with the arguments of a risky skill that an LLM has chosen
MOST_WAITING_ELSEWHERE = 20
MOST_PLACES = 200


@dataclass(frozen=True)
class Request:
    steps: tuple[Step, ...]
    asker: Asker
    action: str  # in words
    needs_pin: bool
    elsewhere: bool  # whoever asked may not approve it, so it waits for the owner
    closes: float  # on the loop's clock
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def arguments(self) -> str:
        """What an LLM filled in, which is part of what is approved."""
        return "\n".join(str(v) for step in self.steps for k, v in step.slots if k == PROPOSED)

    @property
    def origin(self) -> str:
        asker = self.asker
        where = f"the {asker.room}" if asker.is_in_a_room else asker.channel
        return f"{asker.person} in {where}" if asker.person else where


class Pending:
    """Any thread may call `asked_in` and `is_for_elsewhere`."""

    def __init__(self, voice_rooms: Collection[str]) -> None:
        self._voice_rooms = voice_rooms  # where an LLM's proposal may be approved aloud
        self.listeners: list[Callable[[Request], None]] = []  # told of those for elsewhere
        self._by_place: dict[str, Request] = {}  # what the place's next words may answer
        self._elsewhere: dict[str, Request] = {}  # by id; these outlast the talk

    def is_for_elsewhere(self, steps: Sequence[Step]) -> bool:
        asker = steps[0].asker or Asker()
        if asker.channel in (MCP, TELEGRAM_GUEST):
            return True
        if not any(PROPOSED in dict(step.slots) for step in steps):
            return False
        if asker.is_in_a_room:
            return asker.room not in self._voice_rooms
        is_the_owner = asker.channel == CHAT and asker.person is None
        return not (is_the_owner or asker.channel == TELEGRAM)

    def add(self, request: Request, is_new: bool = True) -> None:
        if is_new or not request.elsewhere:
            self._by_place[request.asker.place] = request
        if len(self._by_place) > MOST_PLACES:  # a caller may make up any number of sessions
            self.withdraw(min(self._by_place, key=lambda place: self._by_place[place].closes))
        if not request.elsewhere:
            return
        self._elsewhere[request.id] = request
        if len(self._elsewhere) > MOST_WAITING_ELSEWHERE:
            self.remove(next(iter(self._elsewhere.values())))
        for listener in self.listeners if is_new else ():
            listener(request)

    def asked_in(self, place: str) -> Request | None:
        return self._by_place.get(place)

    def with_id(self, id_: str) -> Request | None:
        return self._all().get(id_)

    def open_at(self, now: float) -> list[Request]:
        return [request for request in self._all().values() if now <= request.closes]

    def withdraw(self, place: str) -> None:
        self._by_place.pop(place, None)

    def remove(self, request: Request) -> None:
        self._elsewhere.pop(request.id, None)
        if (asked := self.asked_in(request.asker.place)) and asked.id == request.id:
            self.withdraw(request.asker.place)

    def _all(self) -> dict[str, Request]:
        return {request.id: request for request in self._by_place.values()} | self._elsewhere
