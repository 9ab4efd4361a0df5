"""What a driver needs of a bus. MicroPython's machine.I2C and machine.UART fit as they are."""

import asyncio

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable
    from typing import Protocol, TypeVar

    Result = TypeVar("Result")

    # `__` makes a parameter positional for type checkers; MicroPython cannot parse `/`.
    class I2c(Protocol):
        """Each call raises OSError if no chip answers."""

        def writeto(self, __address: int, __data: bytes) -> object: ...

        def readfrom(self, __address: int, __count: int) -> bytes: ...

        def writeto_mem(self, __address: int, __register: int, __data: bytes) -> object: ...

        def readfrom_mem(self, __address: int, __register: int, __count: int) -> bytes: ...

    class Uart(Protocol):
        def read(self, __count: int) -> bytes | None:
            """Return up to so many of the bytes that have already arrived."""

    class Driver(Protocol):
        """Both methods raise OSError if the chip is absent, and Faulty if it makes no sense."""

        name: str
        period_ms: int

        async def start(self) -> None: ...

        async def read(self) -> dict[str, float]: ...


class Faulty(Exception):
    """Something answers, but not as the sensor should."""


async def poll(ready: "Callable[[], Result | None]", every_ms: int, within_ms: int) -> "Result":
    """Return the first true result of `ready`."""
    for _ in range(within_ms // every_ms):
        if result := ready():
            return result
        await asyncio.sleep(every_ms / 1000)
    raise Faulty("it gave no result in time")


async def try_addresses(
    start_at: "Callable[[int], Awaitable[None]]", addresses: "tuple[int, ...]"
) -> None:
    """Stop at the first address where the chip starts."""
    problem: Exception | None = None
    for address in addresses:
        try:
            return await start_at(address)
        except (OSError, Faulty) as error:
            if not isinstance(problem, Faulty):  # that says more than an empty address
                problem = error
        await asyncio.sleep(0)  # on a shorted bus, each try lasts until the bus times out
    assert problem
    raise problem
