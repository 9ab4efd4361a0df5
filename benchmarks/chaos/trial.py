"""One run, from inside the namespaces that `python -m benchmarks chaos` has made."""

import asyncio
import contextlib
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ifaddr

from benchmarks.chaos.faults import FATAL_TO_THE_HUB, OTHERS, Fault, change_settings
from benchmarks.chaos.house import ROOMS, STARTS_WITHIN_S, House
from benchmarks.chaos.ledger import Ledger
from benchmarks.chaos.resident import Resident
from benchmarks.report import report
from roomtone.errors import Failure
from roomtone_hub.support.tasks import Tasks
from roomtone_sim.room import until

BACK_WITHIN_S = 30
RINGS_WITHIN_S = 60
MORTAL_SHARE = 0.55  # of the turns: the hub is killed only before this
WARMED_UP_SHARE = 0.6
AT_REST_S = 5
CALM_S, CALM_AFTER_FAULTS = 25, 5  # long enough that a wait for an answer fits within it

CHECKED = {"lights": "light", "fans": "fan", "calendar": "calendar"}  # each one's kind of request
TARGETS = {
    "stuck": "0",
    "lost_writes": "0",
    "repeated_actions": "0",
    "unanswered_with_no_fault": "0",
    "calm_turns": "> 0",
    **{f"{name}_checked": "> 0" for name in CHECKED},
    **{f"{name}_wrong": "0" for name in CHECKED},
    "calls_broken": "> 0",
    "settings_changed": "> 0",
    "growth.resident_mib": "< 10",
    "growth.tasks": "<= 0",
    "growth.file_handles": "<= 0",
}


class Trial:
    def __init__(self, house: House, seed: int) -> None:
        self._house, self._chance = house, random.Random(seed)
        self._ledger = Ledger(ROOMS, seed)
        self.residents = [Resident(room, house, self._ledger, seed) for room in ROOMS]
        self._stuck = self._calm_turns = 0
        self._back_after_s: dict[str, list[float]] = defaultdict(list)
        self._troubled: list[tuple[float, float]] = []  # from when until when

    @property
    def _turns(self) -> int:
        return sum(resident.turns for resident in self.residents)

    async def run(self, turns: int) -> dict[str, Any]:
        began_at = time.monotonic()
        await self._house.switch_on()
        if troubles := await self._troubles_after(STARTS_WITHIN_S):
            raise Failure(f"Before any fault, these do not work: {', '.join(troubles)}.")
        self._troubled.append((began_at, time.monotonic()))
        await self._suffer_until(self._shuffled(FATAL_TO_THE_HUB + OTHERS), MORTAL_SHARE * turns)
        others = self._shuffled(OTHERS)
        await self._suffer(change_settings)  # a process's first one loads code, which stays
        await self._suffer_until(others, WARMED_UP_SHARE * turns)
        before, turns_before = await self._at_rest(), self._turns
        await self._suffer_until(others, turns)
        after = await self._at_rest()
        await self._house.hub.kill()
        stored = self._house.stored()
        lost, repeated = self._ledger.lost(stored), self._ledger.repeated(stored)
        for name, words in (("Lost", lost), ("Repeated", repeated)):
            if words:
                self._note(f"{name}: {', '.join(sorted(words))}")
        return {
            "turns": self._turns,
            "faults": sum(map(len, self._back_after_s.values())),
            "stuck": self._stuck,
            "lost_writes": len(lost),
            "repeated_actions": len(repeated),
            "unanswered_with_no_fault": self._unanswered_with_no_fault(),
            "ignored": self._house.ignored(),
            "calm_turns": self._calm_turns,
            **self._checks(),
            "calls_broken": self._house.calls_broken,
            "settings_changed": self._house.settings_changed,
            "satellite_crashes": sum(one.own_exits for one in self._house.satellites.values()),
            "confirmed": self._ledger.confirmed(),
            "growth": {"over_turns": self._turns - turns_before}
            | {name: round(after[name] - before[name], 1) for name in after},
            "at_end": after,
            "slowest_return_s": {
                name: round(max(times), 1) for name, times in sorted(self._back_after_s.items())
            },
            "load_average": round(os.getloadavg()[1], 1),  # a starved hub looks stuck
            "minutes": round((time.monotonic() - began_at) / 60, 1),
        }

    def _checks(self) -> dict[str, int]:
        figures = {}
        for name, kind in CHECKED.items():
            figures[f"{name}_checked"] = sum(one.checked[kind] for one in self.residents)
            figures[f"{name}_wrong"] = sum(one.wrong[kind] for one in self.residents)
        return figures

    def _shuffled(self, faults: Sequence[Fault]) -> Iterator[Fault]:
        """Deal them like cards, so that all have come before any comes again."""
        while True:
            yield from self._chance.sample(faults, len(faults))

    async def _suffer_until(self, faults: Iterator[Fault], turns: float) -> None:
        while self._turns < turns:
            await asyncio.sleep(self._chance.uniform(1, 4))
            await self._suffer(next(faults))

    async def _suffer(self, fault: Fault) -> None:
        began_at = time.monotonic()
        self._note(f"{fault.__name__}, after {self._turns} turns")
        await fault(self._house, self._chance)
        await self._house.until_hub_is_ready()
        ended_at = time.monotonic()
        for trouble in await self._troubles_after(BACK_WITHIN_S):
            self._stuck += 1
            self._note(f"Stuck: {trouble}")
        self._back_after_s[fault.__name__].append(time.monotonic() - ended_at)
        self._troubled.append((began_at, time.monotonic()))
        if len(self._troubled) % CALM_AFTER_FAULTS == 0:
            before = self._turns
            await asyncio.sleep(CALM_S)
            self._calm_turns += self._turns - before

    async def _troubles_after(self, at_most_s: float) -> list[str]:
        def troubles() -> list[str]:
            return [trouble for resident in self.residents for trouble in resident.troubles()]

        for resident in self.residents:
            resident.check()
        await until(lambda: not troubles(), at_most_s)
        return troubles()

    async def _at_rest(self) -> dict[str, float]:
        """Let the timers ring, and return the least that the hub then holds."""
        for resident in self.residents:
            resident.talkative = False
        await asyncio.sleep(AT_REST_S)
        await until(lambda: not self._ledger.timers_to_ring(), RINGS_WITHIN_S)
        hub, samples = self._house.hub, []
        for _ in range(5 * AT_REST_S):
            await asyncio.sleep(0.2)
            resident_mib = round(hub.process.memory_info().rss / 2**20, 1)
            samples.append((resident_mib, hub.state["tasks"], hub.process.num_fds()))
        for resident in self.residents:
            resident.talkative = True
        least = map(min, zip(*samples, strict=True))
        return dict(zip(("resident_mib", "tasks", "file_handles"), least, strict=True))

    def _unanswered_with_no_fault(self) -> int:
        return sum(
            all(until_ < start or end < since for start, end in self._troubled)
            for resident in self.residents
            for since, until_ in resident.unanswered
        )

    def _note(self, text: str) -> None:
        print(time.strftime("%X"), text, file=sys.stderr)


async def main(folder: Path, turns: int, seed: int) -> dict[str, Any]:
    house = House(folder)
    await house.build()
    trial = Trial(house, seed)
    async with contextlib.aclosing(Tasks()) as tasks:
        for program in house.programs:
            tasks.start(program.supervise())
        for resident in trial.residents:
            tasks.start(resident.live())
        try:
            return await trial.run(turns)
        finally:
            await asyncio.gather(*(program.kill() for program in house.programs))


if __name__ == "__main__":
    if os.getpid() != 1 or any(adapter.ips for adapter in ifaddr.get_adapters()):
        sys.exit("This changes networks and mounts. Start it with `python -m benchmarks chaos`.")
    try:
        figures = asyncio.run(main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
    except Failure as failure:
        sys.exit(str(failure))
    report("A house under faults", figures, TARGETS)
