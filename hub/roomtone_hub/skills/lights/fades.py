"""Fades and flashes. The hub takes the steps, as many lights ignore a transition time."""

import asyncio
from collections.abc import Collection, Iterable, Mapping

from roomtone_hub.home.devices import Ability, Change, Device, State
from roomtone_hub.home.house import ChangeResult, House
from roomtone_hub.skills.lights.changes import LOWEST_PERCENT
from roomtone_hub.support.tasks import Tasks

SHORTEST_STEP_S = 1.0
STEP_S_PER_LIGHT = 0.2  # a Hue bridge manages about ten commands a second
MOST_STEPS = 100
FLASHES = 3


class Fades:
    def __init__(self, house: House, tasks: Tasks) -> None:
        self._house, self._tasks = house, tasks
        self._fading: dict[str, object] = {}  # by the light's id: the fade that has it

    def stop(self, lights: Iterable[Device]) -> None:
        for light in lights:
            self._fading.pop(light.id, None)

    async def start(
        self, ends: Mapping[Device, Change], seconds: int
    ) -> dict[Device, ChangeResult]:
        """Return once each light has answered, at the level that it starts from."""
        first = {light: self._first(light, end) for light, end in ends.items()}
        results = await self._house.change(first)
        going = {one: end for one, end in ends.items() if results[one] is not ChangeResult.FAILED}
        fade = object()
        self._fading |= {light.id: fade for light in going}
        self._tasks.start(self._run(fade, going, seconds))
        return results

    async def flash(self, lights: Iterable[Device]) -> dict[Device, ChangeResult]:
        """Return once each light has made its first change. All end as they began."""
        was_on, fade = {light: self._house.state(light).on for light in lights}, object()
        self._fading |= {light.id: fade for light in was_on}

        async def go_on() -> None:
            for turn in range(1, 2 * FLASHES):
                await asyncio.sleep(max(SHORTEST_STEP_S, STEP_S_PER_LIGHT * len(was_on)))
                ours = (one for one in was_on if self._fading.get(one.id) is fade)
                await self._house.change({one: Change(was_on[one] == turn % 2) for one in ours})
            self._forget(fade)

        results = await self._house.change({one: Change(not on) for one, on in was_on.items()})
        self._tasks.start(go_on())
        return results

    async def take_back(
        self, moves: Mapping[Device, tuple[State, State]], only: Collection[str] | None = None
    ) -> bool:
        """Like `House.restore`, also for a light that is only part of the way there."""
        moves = {one: move for one, move in moves.items() if only is None or one.id in only}
        state = self._house.state
        now = {one: (moves[one][0], state(one)) for one in moves if one.id in self._fading}
        self.stop(moves)
        return await self._house.restore({**moves, **now})

    def _first(self, light: Device, end: Change) -> Change:
        is_on = self._house.state(light).on
        if is_on or not end.on:
            return Change(is_on)
        percent = LOWEST_PERCENT if Ability.LEVEL in light.abilities else None
        return Change(True, percent, end.colour, end.kelvin)

    async def _run(self, fade: object, ends: dict[Device, Change], seconds: int) -> None:
        house, clock = self._house, asyncio.get_running_loop().time
        began, start = clock(), {light: house.state(light) for light in ends}
        step_s = max(SHORTEST_STEP_S, STEP_S_PER_LIGHT * len(ends), seconds / MOST_STEPS)
        left_at, share = start, 0.0
        while ends and share < 1:
            await asyncio.sleep(min(step_s, seconds * (1 - share)))
            share = min((clock() - began) / seconds, 1)
            # A light that anyone else has changed is theirs again.
            ends = {
                light: end
                for light, end in ends.items()
                if self._fading.get(light.id) is fade and house.state(light).is_like(left_at[light])
            }
            changes = dict(ends) if share == 1 else {}
            for light, end in ends.items():
                goal = end.percent or (100 if end.on else LOWEST_PERCENT)
                percent = round(start[light].percent + share * (goal - start[light].percent))
                can_dim = start[light].on and Ability.LEVEL in light.abilities
                if can_dim and percent != left_at[light].percent:
                    changes.setdefault(light, Change(True, percent))
            await house.change(changes)
            left_at = {light: house.state(light) for light in ends}
        self._forget(fade)

    def _forget(self, fade: object) -> None:
        self._fading = {key: one for key, one in self._fading.items() if one is not fade}
