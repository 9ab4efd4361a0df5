"""The sensors' latest readings, for a hub that has just connected."""

# A working sensor repeats itself each minute, so an older reading is from one that has failed.
KEEP_MS = 65_000


class RecentReadings:
    def __init__(self) -> None:
        self._older: dict[str, float] = {}
        self._newer: dict[str, float] = {}
        self._ms = 0

    def add(self, quantity: str, value: float) -> None:
        self._newer[quantity] = value

    def pass_time(self, ms: int) -> None:
        self._ms += ms
        if self._ms >= KEEP_MS:
            self._older, self._newer, self._ms = self._newer, {}, 0

    def latest(self) -> "dict[str, float]":
        values = self._older.copy()
        values.update(self._newer)
        return values
