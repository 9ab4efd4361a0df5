"""The actions that wait for approval (docs/reference/permissions.md)."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from roomtone_hub.actions.skill import PROPOSED
from roomtone_hub.home.asker import Asker
from roomtone_hub.understanding.plan import Step

MOST_WAITING_ELSEWHERE = 20
MOST_PLACES = 200


@dataclass(frozen=True)
class ApprovalRequest:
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
    """Any thread may call `asked_in`."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[ApprovalRequest], None]] = []  # told of those for elsewhere
        self._by_place: dict[str, ApprovalRequest] = {}  # what the place's next words may answer
        self._elsewhere: dict[str, ApprovalRequest] = {}  # by id; these outlast the talk

    def add(self, request: ApprovalRequest, is_new: bool = True) -> None:
        if is_new or not request.elsewhere:
            self._by_place[request.asker.place] = request
        if len(self._by_place) > MOST_PLACES:  # a caller may make up any number of sessions
            self.withdraw(_first_to_go(self._by_place.values()).asker.place)
        if not request.elsewhere:
            return
        self._elsewhere[request.id] = request
        if len(self._elsewhere) > MOST_WAITING_ELSEWHERE:
            self.remove(_first_to_go(self._elsewhere.values()))
        for listener in self.listeners if is_new else ():
            listener(request)

    def asked_in(self, place: str) -> ApprovalRequest | None:
        return self._by_place.get(place)

    def with_id(self, id_: str) -> ApprovalRequest | None:
        return self._all().get(id_)

    def open_at(self, now: float) -> list[ApprovalRequest]:
        return [request for request in self._all().values() if now <= request.closes]

    def withdraw(self, place: str) -> None:
        self._by_place.pop(place, None)

    def remove(self, request: ApprovalRequest) -> None:
        self._elsewhere.pop(request.id, None)
        if (asked := self.asked_in(request.asker.place)) and asked.id == request.id:
            self.withdraw(request.asker.place)

    def _all(self) -> dict[str, ApprovalRequest]:
        return {request.id: request for request in self._by_place.values()} | self._elsewhere


def _first_to_go(requests: Collection[ApprovalRequest]) -> ApprovalRequest:
    """The oldest of whoever has the most, so that a flood pushes out only its own."""
    counts = Counter((one.asker.channel, one.asker.person) for one in requests)
    return min(requests, key=lambda one: (-counts[one.asker.channel, one.asker.person], one.closes))
