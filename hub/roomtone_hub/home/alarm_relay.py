"""Tell our own satellites of their room's next alarms, and learn which they rang by themselves."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Upcoming = list[tuple[str, float]]  # each ring's key, and the seconds until it
Tell = Callable[[Upcoming], None]

MOST_REMEMBERED = 1000


class AlarmRelay:
    def __init__(self) -> None:
        self.upcoming: Callable[[str], Upcoming] = lambda room: []
        self._satellites: dict[Tell, str] = {}  # with its room
        self._rung: deque[tuple[str, str]] = deque(maxlen=MOST_REMEMBERED)

    @contextmanager
    def connected(self, room: str, rang: Sequence[str], tell: Tell) -> Iterator[None]:
        """Enter before the satellite can be rung, so that it is not rung a second time."""
        self._rung.extend((room, key) for key in rang if not self.rang_alone(room, key))
        self._satellites[tell] = room
        tell(self.upcoming(room))
        try:
            yield
        finally:
            del self._satellites[tell]

    def rang_alone(self, room: str, key: str) -> bool:
        return (room, key) in self._rung

    def refresh(self) -> None:
        for tell, room in self._satellites.items():
            tell(self.upcoming(room))
