"""How each part that depends on something outside the hub is doing."""

from collections.abc import Callable
from typing import NamedTuple


class Status(NamedTuple):
    name: str
    ok: bool
    detail: str  # one sentence, with the cure if it is not ok


class Health(list[Callable[[], Status]]):
    """Each part that is set up adds a quick check, which reports what it already knows."""

    def statuses(self) -> list[Status]:
        return [check() for check in self]
