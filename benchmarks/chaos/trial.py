"""One run, from inside the namespaces that `python -m benchmarks chaos` has made."""

import asyncio
import contextlib
import os
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ifaddr

from benchmarks.chaos.faults import FATAL_TO_THE_HUB, OTHERS, Fault, change_settings
from benchmarks.chaos.house import ROOMS, STARTS_WITHIN_S, House
from benchmarks.chaos.ledger import Ledger
from benchmarks.chaos.mail import running_mail
from benchmarks.chaos.resident import Resident
from benchmarks.report import report
from roomtone.errors import Failure
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.room_arbiter import REMEMBER_S
from roomtone_sim.room import until

BACK_WITHIN_S = 30
RINGS_WITHIN_S = 60
MORTAL_SHARE = 0.45  # of the turns: the hub is killed only before this
MEASURED_SHARE = 0.4
CHANGES_IN_A_ROW = 6
AT_REST_S = 5
CALM_S, CALM_AFTER_FAULTS = 25, 5  # long enough that a wait for an answer fits within it

# Each one's kind of request.
CHECKED = {"lights": "light", "fans": "fan", "calendar": "calendar", "mail": "inbox"}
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
    "confirmed.email": "> 0",
    "growth.objects_a_turn": "< 1",
    "growth_by_settings.objects": "< 5000",  # one hub that stayed would be far more
    **{
        f"{growth}.{name}": target
        for growth in ("growth", "growth_by_settings")
        for name, target in (("resident_mib", "< 10"), ("tasks", "<= 0"), ("file_handles", "<= 0"))
    },
}


class Trial:
    def __init__(self, house: House, seed: int) -> None:
        self._house, self._chance = house, random.Random(seed)
        self._ledger = Ledger(ROOMS, seed)
        self.residents = [Resident(room, house, self._ledger, seed) for room in ROOMS]
        self._stuck = self._calm_turns = 0
        self._objects: Counter[str] = Counter()  # the hub's, at the last rest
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
        every_fault = self._shuffled((*FATAL_TO_THE_HUB, change_settings, *OTHERS))
        await self._suffer_for(every_fault, MORTAL_SHARE * turns)
        growth_by_settings = await self._growth_by_settings()
        # No change of settings from here on: a new hub would be rid of all that the old one kept.
        others = self._shuffled(OTHERS)
        for _ in OTHERS:  # each loads and builds things the first time
            await self._suffer(next(others))
        before, turns_before = await self._at_rest(), self._turns
        await self._suffer_for(others, max(MEASURED_SHARE * turns, turns - turns_before))
        after = await self._at_rest()
        growth, over_turns = _difference(before, after), self._turns - turns_before
        growth["objects_a_turn"] = round(growth.pop("objects") / over_turns, 2)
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
            "growth": {"over_turns": over_turns, **growth},
            "growth_by_settings": {"over_changes": CHANGES_IN_A_ROW, **growth_by_settings},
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

    async def _growth_by_settings(self) -> dict[str, float]:
        async def after(changes: int) -> dict[str, float]:
            self._set_talkative(False)  # or what the turns add would be counted too
            for _ in range(changes):
                await self._suffer(change_settings)
            return await self._at_rest()

        before = await after(2)  # the first ones load code, and make room for two hubs
        return _difference(before, await after(CHANGES_IN_A_ROW))

    def _set_talkative(self, talkative: bool) -> None:
        for resident in self.residents:
            resident.talkative = talkative

    async def _suffer_for(self, faults: Iterator[Fault], turns: float) -> None:
        last = self._turns + turns
        while self._turns < last:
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
        self._set_talkative(False)
        await asyncio.sleep(AT_REST_S + REMEMBER_S)
        await until(lambda: not self._ledger.timers_to_ring(), RINGS_WITHIN_S)
        await self._troubles_after(BACK_WITHIN_S)  # only a new turn has the last ones forgotten
        hub, samples = self._house.hub, []
        for _ in range(5 * AT_REST_S):
            await asyncio.sleep(0.2)
            resident_mib = round(hub.process.memory_info().rss / 2**20, 1)
            samples.append((resident_mib, hub.state["tasks"], hub.process.num_fds()))
        objects = await self._house.count_objects()
        self._set_talkative(True)
        least = map(min, zip(*samples, strict=True))
        held = dict(zip(("resident_mib", "tasks", "file_handles"), least, strict=True))
        held["objects"] = objects.total()
        self._note(f"At rest, after {self._turns} turns: {held}")
        self._note(f"Gained since the last rest: {dict((objects - self._objects).most_common(8))}")
        self._objects = objects
        return held

    def _unanswered_with_no_fault(self) -> int:
        count = 0
        for resident in self.residents:
            for since, until_, text in resident.unanswered:
                if all(until_ < start or end < since for start, end in self._troubled):
                    at = time.strftime("%X", time.localtime(time.time() - time.monotonic() + since))
                    self._note(f"Unanswered in the {resident.room} at {at}: {text}")
                    count += 1
        return count

    def _note(self, text: str) -> None:
        print(time.strftime("%X"), text, file=sys.stderr)


def _difference(before: dict[str, float], after: dict[str, float]) -> dict[str, float]:
    return {name: round(after[name] - before[name], 1) for name in after}


async def main(house: House, turns: int, seed: int) -> dict[str, Any]:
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
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    try:
        with running_mail() as mail:
            house = House(Path(sys.argv[1]), mail)
            figures = asyncio.run(main(house, int(sys.argv[2]), int(sys.argv[3])))
    except Failure as failure:
        sys.exit(str(failure))
    report("A house under faults", figures, TARGETS)
