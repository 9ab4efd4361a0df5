"""What a dry run makes of sentences that a crowd wrote for another assistant.

DIR/text holds slurp.jsonl and hwu64.jsonl. Nothing may be trained on them or copied from them.
Each figure is also given for two halves, split by a hash of the text. Only the misses of the
`studied` half can be printed, so the `unseen` half shows whether a fix carries over.
"""

import asyncio
import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.report import report
from benchmarks.scratch_house import LIGHTS
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.understanding.plan import Step, family_of, is_query
from roomtone_models.embeddings import MiniLM

ROOM, NOW = "living room", datetime.fromisoformat("2027-03-10T15:00:00+00:00")
LIGHT_LABELS = "iot_hue"
ACCEPTED = {
    "iot_hue_lightoff": "lights.off",
    "iot_hue_lighton": "lights.on lights.brighter",
    "iot_hue_lightup": "lights.brighter lights.on lights.set",
    "iot_hue_lightdim": "lights.dimmer lights.set",
    "iot_hue_lightchange": "lights.set",
    "audio_volume_up": "volume.up volume.set",
    "audio_volume_down": "volume.down volume.set",
    "audio_volume_mute": "volume.mute volume.unmute music.pause stop",
    "alarm_set": "alarm.set reminder.set timer.set",
    "alarm_query": "alarm.query reminder.query",
    "alarm_remove": "alarm.cancel",
    "datetime_query": "clock.query",
    "weather_query": "weather.query sensor.query",
    "play_music": "music.play music.resume music.next music.previous",
    "lists_createoradd": "list.add",
    "lists_query": "list.query",
    "lists_remove": "list.remove",
}
CHANGING = {"lights", "device", "volume", "timer", "alarm", "list", "music", "announce"}
TARGETS = {"lights_carried_out.all": ">= 0.80"}

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def crowd_text(
    data: Annotated[Path, typer.Option(help="The folder that holds text/.")],
    label: Annotated[str, typer.Option(help=f"Only labels that start so, as {LIGHT_LABELS}.")] = "",
    misses: Annotated[bool, typer.Option("--misses", help="Print the studied misses.")] = False,
) -> None:
    files = (data / "text" / f"{name}.jsonl" for name in ("slurp", "hwu64"))
    rows = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    with TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), timezone="Europe/London")
        house = House(["office"], [Device(name, room) for name, room in LIGHTS.items()])
        services = asyncio.run(dry_services(config, load_language(), house, lambda: NOW))
        responder = build_responder(services, MiniLM())
    tally = defaultdict[str, dict[str, list[bool]]](lambda: {"all": []})
    for row in rows:
        is_other = row["should_not_act"] and row["label"] != "general_commandstop"
        if not row["label"].startswith(label) or not (is_other or row["label"] in ACCEPTED):
            continue
        steps = responder.plan(row["text"], ROOM).steps
        half = "unseen" if zlib.crc32(row["text"].encode()) % 2 else "studied"
        marks = _marks(row["label"], steps)
        for name, mark in marks.items():
            for part in ("all", half):
                tally[name].setdefault(part, []).append(mark)
        is_miss = any(mark is name.startswith("wrong") for name, mark in marks.items())
        if misses and is_miss and half == "studied":
            print(row["label"], repr(row["text"]), [step.as_json() for step in steps])
    figures = {
        name: {part: round(fmean(marks), 4) for part, marks in sorted(parts.items())}
        for name, parts in sorted(tally.items())
    }
    report("Crowd-written sentences", figures, TARGETS)


def _marks(label: str, steps: Sequence[Step]) -> dict[str, bool]:
    accepted = ACCEPTED.get(label, "").split()
    is_wrong = any(_changes(step) for step in steps if step.intent not in accepted)
    if not accepted:
        return {"wrong_change_on_others": is_wrong}
    is_understood = bool(steps) and steps[0].intent in accepted
    marks = {"understood": is_understood, "wrong_change_in_scope": is_wrong}
    if label.startswith(LIGHT_LABELS):
        marks["lights_carried_out"] = any(_changes(one) for one in steps if one.intent in accepted)
    return marks


def _changes(step: Step) -> bool:
    return family_of(step.intent) in CHANGING and not is_query(step.intent) and not step.missing
