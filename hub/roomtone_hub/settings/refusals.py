"""Why a change was not made. Each message names the cause and the cure, and holds no secret."""

from roomtone_hub.support.errors import StartupError


class Refused(StartupError):
    """Something in it is wrong, or a service did not take it."""


class Outdated(Refused):
    def __init__(self, why: str = "") -> None:
        super().__init__(why or "That was changed meanwhile, so nothing was saved. Look again.")


class NeedsPin(Refused):
    """It lifts a guard."""


class WrongPin(Refused):
    """Or it cannot be tried just now."""
