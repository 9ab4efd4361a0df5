"""Playing a scenario in a simulated home, and checking each step against its expectations."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from roomtone_hub.store.traces import TurnOutcome
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import Exchange, converse
from roomtone_sim.home import Home
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import Room
from roomtone_sim.scenario import RoomPlan, Scenario, Step, read_clip

_TV_PRESENTER = Person(speed=1.15)
_SILENT_WITHIN_MS = 2000  # long enough to say the wake word


@dataclass(frozen=True)
class Result:
    step: Step
    exchange: Exchange
    unmet: list[str]


async def perform(scenario: Scenario, home: Home, record: bool = False) -> AsyncIterator[Result]:
    # Every line is made first, so that no synthesis competes with the hub's.
    lines = await asyncio.to_thread(lambda: [_lines(step) for step in scenario.step])
    rooms = {plan.name: await _furnish(plan, home) for plan in scenario.rooms()}
    for plan in scenario.room:
        for name in plan.next_to:
            home.house.adjoin(rooms[plan.name], rooms[name], plan.wall_db)
    for plan in scenario.room:
        if plan.tv:
            programme = await asyncio.to_thread(_TV_PRESENTER.saying, plan.tv)
            await rooms[plan.name].turn_on(programme.wave, plan.tv_db)
    await home.house.settle()
    if record:
        home.house.start_recording()
    for step, (clip, talk_over) in zip(scenario.step, lines, strict=True):
        exchange = await converse(
            home.house,
            rooms[step.room],
            home.hub.traces.recent,
            clip,
            level_db=step.level_db,
            press_button=step.press_button,
            talk_over=talk_over,
            wait_s=step.wait_s,
        )
        yield Result(step, exchange, [*_unmet(step, exchange), *_wrong_lights(step, home)])


def _lines(step: Step) -> tuple[Clip | None, Clip | None]:
    said, talk_over = (
        Person().saying(text) if text else None for text in (step.say, step.talk_over)
    )
    return read_clip(step.play).from_first_word() if step.play else said, talk_over


async def _furnish(plan: RoomPlan, home: Home) -> Room:
    acoustics = Acoustics(
        reverb_s=plan.reverb_s,
        floor_db=plan.noise_db,
        drift_ppm=plan.drift_ppm,
        microphone_gain_db=plan.microphone_gain_db,
    )
    room = await home.add_room(plan.name, acoustics)
    room.wifi.delay_ms, room.wifi.jitter_ms = plan.wifi_delay_ms, plan.wifi_jitter_ms
    room.wifi.loss = plan.wifi_loss
    return room


def _unmet(step: Step, exchange: Exchange) -> Iterator[str]:
    if step.expect_intents is not None:
        if exchange.intents != step.expect_intents:
            yield f"expected the intents {step.expect_intents}, but got {exchange.intents}"
        for turn in exchange.turns:
            if turn.steps and turn.room != step.room:
                yield f"the {turn.room} answered, not the {step.room}"
            if turn.outcome == TurnOutcome.FAILED:
                yield f"the turn failed: {turn.reply or turn.reason}"
    replies = " ".join(turn.reply for turn in exchange.turns if turn.reply)
    if step.expect_reply and step.expect_reply.casefold() not in replies.casefold():
        yield f'expected a reply with "{step.expect_reply}" in it, but got "{replies}"'
    if (step.expect_sound or step.expect_reply or step.talk_over) and not exchange.replies:
        yield f"expected to hear something in the {step.room}, but it was silent"
    if step.expect_sound is False and exchange.replies:
        yield f"expected silence in the {step.room}, but the satellite spoke"
    if any((said.silence_ms or 0) > _SILENT_WITHIN_MS for said in exchange.said):
        yield "the reply went on while it was talked over"
    if not exchange.settled:
        yield "a satellite never came back to rest"


def _wrong_lights(step: Step, home: Home) -> Iterator[str]:
    for names, wanted in ((step.expect_on, True), (step.expect_off, False)):
        for name in names:
            if home.light_is_on(name, step.room) != wanted:
                yield f"expected {name} to be {'on' if wanted else 'off'}, but it is not"
