"""A home network: this namespace is the hub's computer, and each room's is one cable away."""

import asyncio
import itertools
import subprocess
from collections.abc import Sequence

from roomtone.errors import Failure

SWITCH = "switch"
HOSTS = range(2, 255)


async def run(*commands: str) -> None:
    for command in commands:
        done = await asyncio.to_thread(
            subprocess.run, command.split(), capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failure(f"`{command}` failed: {done.stderr.strip()}")


class Network:
    """A room's name is also that of its namespace, and of its cable's end at the switch."""

    def __init__(self, rooms: Sequence[str]) -> None:
        self._rooms = rooms
        self._unused_hosts = itertools.cycle(HOSTS)

    async def build(self) -> None:
        await run(f"ip link add {SWITCH} up type bridge")
        for room in self._rooms:
            await run(
                f"ip netns add {room}",
                f"ip link add name {room} up master {SWITCH} type veth peer name lan netns {room}",
                f"ip -n {room} link set lo up",
                f"ip -n {room} link set lan up",
            )
            await self.give_new_address(room)
        await self.give_new_address(None)

    async def give_new_address(self, room: str | None) -> None:
        """With no room, it is the hub's."""
        await run(_on_port(room, f"address add 10.0.0.{next(self._unused_hosts)}/24"))

    async def take_addresses(self) -> None:
        await run(*(_on_port(room, "-4 address flush") for room in (None, *self._rooms)))

    async def plug(self, rooms: Sequence[str], are_in: bool) -> None:
        await run(*(f"ip link set dev {room} {'up' if are_in else 'down'}" for room in rooms))

    async def drop_packets(self, room: str, inward: bool, dropping: bool) -> None:
        """In one direction, and with no sign of it at either end."""
        tc, port = ("tc", room) if inward else (f"tc -n {room}", "lan")
        await run(f"{tc} qdisc {'add' if dropping else 'del'} dev {port} root blackhole")


def _on_port(room: str | None, command: str) -> str:
    return f"ip -n {room} {command} dev lan" if room else f"ip {command} dev {SWITCH}"
