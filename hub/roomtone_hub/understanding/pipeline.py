"""Words become a plan by passing down a list of stages, which app/stages.py gives.

A stage may answer by itself, hand the words on, or hand on other words and mend the plan that
comes back. No stage changes anything, so any thread may plan, and a wrong guess is free to discard.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

from roomtone_hub.home.asker import Asker
from roomtone_hub.understanding.plan import Opening, Plan, Sentence, Step

_asker: ContextVar[Asker] = ContextVar("asker")


@dataclass(frozen=True)
class Last:
    """The turn before, from the same place."""

    sentence: Sentence
    age_s: float
    is_done: bool  # and not waiting for an answer or for approval
    result: str = ""  # words that stand for its answer


@dataclass(frozen=True)
class Request:
    text: str
    asker: Asker
    may_guess: bool = False  # the words may be compared with the skills' examples
    may_chat: bool = False  # they may go to the assistant
    opening: Opening | None = None
    earlier: Step | None = None  # what "it" would refer to
    last: Last | None = None
    may_borrow: bool = True  # Home Assistant's sentences are tried too

    @property
    def room(self) -> str:
        """A chat need not have one."""
        return self.asker.room or ""


Stage = Callable[[Request, "Rest"], Plan]


@dataclass(frozen=True)
class Rest:
    """The stages after one. Call it with the request's words, or with others in their place."""

    stages: Sequence[Stage]
    request: Request
    # Several stages try the same words. By how many stages are left, and the words.
    _planned: dict[tuple[int, str], Plan] = field(default_factory=dict)

    def __call__(self, text: str) -> Plan:
        if (key := (len(self.stages), text)) not in self._planned:
            request = self.request
            request = request if text is request.text else replace(request, text=text)
            later = Rest(self.stages[1:], request, self._planned)
            self._planned[key] = self.stages[0](request, later)
        return self._planned[key]

    def but(self, **changes: Any) -> "Rest":
        """The same stages, for a request that differs in those fields."""
        if all(getattr(self.request, name) is value for name, value in changes.items()):
            return self
        return Rest(self.stages, replace(self.request, **changes))


def plan_by(stages: Sequence[Stage], request: Request) -> Plan:
    before = _asker.set(request.asker)
    try:
        return Rest(stages, request)(request.text)
    finally:
        _asker.reset(before)


def asking() -> Asker:
    """Whose words are being planned. Outside a plan, as in a search by sound, it is nobody's.

    Whether a sentence fits shows in the reply, so a reader may know only what they may know.
    """
    return _asker.get(Asker())
