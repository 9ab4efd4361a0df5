"""`roomtone demo`: a private hub, three simulated rooms and a synthetic person, in real time."""

import asyncio
import logging
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from roomtone.commands.sim import play
from roomtone.logs import start_logging
from roomtone_hub.config import Config, VirtualLight
from roomtone_hub.config.music import MusicSettings
from roomtone_sim.scenario import Scenario, Step
from roomtone_sim.tunes import write_album

app = typer.Typer()

LIGHTS = [
    VirtualLight(name="Kitchen Ceiling", room="kitchen"),
    VirtualLight(name="Bedroom Ceiling", room="bedroom"),
    VirtualLight(name="Reading Lamp", room="living room"),
]

SCENARIO = Scenario(
    step=[
        Step(
            room="kitchen",
            say="hey jarvis... turn on the kitchen lights",
            expect_intents=["lights.on"],
            expect_sound=True,
            expect_on=["Kitchen Ceiling"],
            expect_off=["Bedroom Ceiling", "Reading Lamp"],
        ),
        Step(
            room="bedroom",
            say="hey jarvis... turn on the lights",
            expect_intents=["lights.on"],
            expect_sound=True,
            expect_on=["Bedroom Ceiling"],
            expect_off=["Reading Lamp"],
        ),
        Step(
            room="living room",
            say="hey jarvis... what time is it",
            expect_intents=["clock.query"],
            expect_sound=True,
        ),
        Step(
            room="kitchen",
            say="hey jarvis... set a pizza timer for five seconds",
            expect_intents=["timer.set"],
            expect_reply="pizza",
        ),
        Step(
            room="kitchen",
            wait_s=10,
            talk_over="hey jarvis... stop the timer",
            expect_intents=["timer.cancel"],
        ),
        Step(
            room="living room",
            say="hey jarvis... what's the date",
            talk_over="turn off the kitchen lights",
            expect_intents=["clock.query", "lights.off"],
            expect_on=["Bedroom Ceiling"],
            expect_off=["Kitchen Ceiling"],
        ),
        Step(
            room="kitchen",
            say="hey jarvis... play some jazz",
            expect_intents=["music.play"],
            expect_reply="Playing",
        ),
        Step(room="kitchen", wait_s=3),  # for the music to be heard
    ],
)


def house_with_music(folder: Path) -> Config:
    write_album(folder)
    return Config(virtual_light=LIGHTS, music=MusicSettings(folder=folder))


@app.command()
def demo(
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the exchange here, not in a temporary file."),
    ] = None,
) -> None:
    """Watch a hub and a simulated house talk. Exits with 1 if a command goes wrong."""
    start_logging(logging.ERROR)
    print("Starting a hub and three simulated satellites. The first run fetches the models.\n")
    if save is None:
        with tempfile.NamedTemporaryFile(prefix="roomtone-demo-", suffix=".wav", delete=False) as f:
            save = Path(f.name)
    with tempfile.TemporaryDirectory(prefix="roomtone-demo-") as music:
        asyncio.run(play(SCENARIO, house_with_music(Path(music)), save))
