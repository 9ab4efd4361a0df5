"""How another store takes part in "forget everything about me": add it to `Memory.belongings`."""

from typing import Protocol


class Belongings(Protocol):
    async def held_for(self, person: str) -> list[str]:
        """What would go, as phrases to be said before it does, such as "2 reminders"."""

    async def erase_for(self, person: str) -> None:
        """Called after a yes, and never for someone who has only claimed the name."""
