"""`roomtone sim`: speak to a hub through a simulated satellite, or play a scenario."""

import asyncio
import logging
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter

from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone.logs import printable, start_logging
from roomtone.options import ConfigFile
from roomtone_hub.config import Config, load_config
from roomtone_hub.config.fields import room_name
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_models.audio import Audio
from roomtone_models.audio_file import AudioFileError, write_wav
from roomtone_satellite.bundle import build_files
from roomtone_sim.esp32.board import find_micropython
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.exchange import Exchange, converse, was_taken_up
from roomtone_sim.home import has_wake_word, home_around, private_hub, satellite_settings
from roomtone_sim.house import simulated_house
from roomtone_sim.people import Clip, Person
from roomtone_sim.performance import perform
from roomtone_sim.scenario import Scenario, Step, load_scenario, read_clip, speakable
from roomtone_sim.virtual_time import run_on_virtual_time

app = typer.Typer()

_USAGE = "Give --room with one of --say and --wav, or --scenario alone."


class Board(StrEnum):
    PI = "pi"
    ESP32 = "esp32"


@app.command()
def sim(
    room: Annotated[str | None, typer.Option(help="Where to speak to the running hub.")] = None,
    say: Annotated[str | None, typer.Option(metavar="TEXT", help="Say this.")] = None,
    wav: Annotated[Path | None, typer.Option(metavar="FILE", help="Play this audio.")] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Play this scenario to a private hub.")
    ] = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it all as WAV.")] = None,
    board: Annotated[Board, typer.Option(help="Whose firmware to run.")] = Board.PI,
    config_file: ConfigFile = None,
) -> None:
    """Speak to the hub through a simulated satellite. Exits with 1 if that goes wrong."""
    given = [each is not None for each in (room, say, wav, scenario)]
    if given not in ([1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]):
        raise Failure(_USAGE)
    config = load_config(config_file)
    start_logging(logging.ERROR)
    firmware = _esp32_firmware(config) if board == Board.ESP32 else None
    if scenario:
        run = asyncio.run if firmware else run_on_virtual_time  # MicroPython keeps real time
        run(play(load_scenario(scenario, config), config, save, firmware, as_installed=True))
        return
    step = _one_step(room or "", say)
    recording = read_clip(wav).from_first_word() if wav else None
    with HubClient(config) as hub:
        clip = recording or Person().saying(step.say or "")
        step = step.model_copy(update={"play": wav})
        asyncio.run(_speak_to(hub, config, step, clip, save, firmware))


async def play(
    scenario: Scenario,
    config: Config,
    save: Path | None,
    firmware: Firmware | None = None,
    as_installed: bool = False,
) -> None:
    """Show each step as it ends, and raise `Failure` if any went wrong."""
    wrong = 0
    async with (
        private_hub(config, as_installed) as hub,
        home_around(hub, firmware=firmware) as home,
    ):
        async for result in perform(scenario, home, record=save is not None):
            _show(result.step, result.exchange, result.unmet)
            wrong += bool(result.unmet)
        _save(home.house.recording(), save)
    if wrong:
        raise Failure(f"{wrong} of {len(scenario.step)} steps went wrong.")
    print(f"{len(scenario.step)} of {len(scenario.step)} steps went as expected.")


def _esp32_firmware(config: Config) -> Firmware:
    find_micropython()  # before the hub's models take their time to load
    return Firmware(build_files(config.wake_word.model, compiled=False))


def _one_step(room: str, say: str | None) -> Step:
    try:
        room = room_name(room)
    except ValueError as error:
        raise Failure(f"--room: {error}.") from None
    try:
        return Step.model_construct(room=room, say=None if say is None else speakable(say))
    except ValueError as error:
        raise Failure(f"--say {error}.") from None


async def _speak_to(
    hub: HubClient,
    config: Config,
    step: Step,
    clip: Clip,
    save: Path | None,
    firmware: Firmware | None,
) -> None:
    async def recent(limit: int) -> list[Trace]:
        turns = await asyncio.to_thread(hub.turns, limit, step.room)
        return TypeAdapter(list[Trace]).validate_python(turns)

    settings = satellite_settings(config)
    wakes = has_wake_word(clip, settings)
    invitation = await asyncio.to_thread(hub.invite, step.room, temporary=True)
    async with simulated_house() as house:
        room = await house.add_room(step.room, invitation, satellite=firmware or settings)
        await house.settle()
        house.start_recording()
        exchange = await converse(house, room, recent, clip, press_button=not wakes)
        if not exchange.woke:  # the wake word was too faint for a room
            exchange, wakes = await converse(house, room, recent, clip, press_button=True), False
    _show(step.model_copy(update={"press_button": not wakes}), exchange, [])
    if not config.keep_transcripts_days:
        print(
            "The hub keeps no words, as keep_transcripts_days is 0. Use --save to hear its reply."
        )
    _save(house.recording(), save)
    if not any(turn.steps and turn.outcome != TurnOutcome.FAILED for turn in exchange.turns):
        raise Failure("The hub carried out no command.")


def _save(recording: Audio, file: Path | None) -> None:
    if file:
        try:
            write_wav(file, recording)
        except AudioFileError as error:
            raise Failure(str(error)) from None
        print(printable(f"Saved the exchange as {file}"))


def _show(step: Step, exchange: Exchange, unmet: list[str]) -> None:
    typer.secho(printable(step.room), bold=True)
    for label, text in [*_story(step, exchange), *(("WRONG", why) for why in unmet)]:
        typer.secho(printable(f"  {label:<8}{text}"), fg="red" if label == "WRONG" else None)
    typer.echo()


def _story(step: Step, exchange: Exchange) -> Iterator[tuple[str, str]]:
    if step.press_button:
        yield "pressed", "the button"
    if step.say or step.play:
        yield ("said", step.say) if step.say else ("played", str(step.play))
    elif step.wait_s:
        yield "waited", "until the satellite sounded" if exchange.replies else f"{step.wait_s:g} s"
    if step.talk_over:
        yield "said", f"{step.talk_over} (over it)"
    for turn in list(filter(was_taken_up, exchange.turns)) or exchange.turns:
        yield from _turn_story(turn, step.room)
    for said in exchange.said:
        if said.silence_ms is not None:
            yield "took", f"{said.silence_ms} ms from the first word to a silent speaker"
        if said.reply_ms is not None and said.reply_ms < 0:
            yield "cut in", f"{-said.reply_ms} ms before the last word"
        elif said.reply_ms is not None:
            yield "took", f"{said.reply_ms} ms from the last word to {_first_sound(exchange)}"
    if exchange.said and not exchange.woke:
        yield "heard", "nothing: the satellite did not wake"


def _first_sound(exchange: Exchange) -> str:
    for timings in (turn.timings_ms for turn in exchange.turns):
        if "cue" in timings and "speaking" in timings:
            return f"the cue, and about {timings['speaking']} ms to the reply"
    return "the reply"


def _turn_story(turn: Trace, room: str) -> Iterator[tuple[str, str]]:
    where = "" if turn.room == room else f" (in the {turn.room})"
    if turn.text:
        yield "heard", turn.text + where
    for step in turn.steps:
        slots = (
            f"{k}: {', '.join(v) if isinstance(v, list) else v}"
            for k, v in step.items()
            if k != "intent"
        )
        yield "did", "  ".join([step["intent"], *slots])
    if not turn.steps:
        yield "did", f"nothing{where}: {turn.reason or turn.outcome}"
    if turn.reply:
        yield (
            "replied",
            turn.reply + (" (cut short)" if turn.outcome == TurnOutcome.INTERRUPTED else ""),
        )
