"""`roomtone turns`: why the hub did what it did."""

import json
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from roomtone.client import HubClient, Json
from roomtone.logs import printable
from roomtone.options import AsJson, ConfigFile
from roomtone_hub.config import load_config

app = typer.Typer()


@app.command()
def turns(
    config_file: ConfigFile = None,
    room: Annotated[str | None, typer.Option(help="Only this room's turns.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many to show.")] = 10,
    actions: Annotated[
        bool, typer.Option("--actions", help="Show what was done, routines included, instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the latest turns, newest last: the words, the route, its reason and the timings."""
    config = load_config(config_file)
    with HubClient(config) as hub:
        traces = (hub.actions if actions else hub.turns)(limit, room)
    describe = _describe_action if actions else _describe
    for trace in reversed(traces):
        print(json.dumps(trace) if as_json else describe(trace, config.zone))
    if not traces and not as_json:
        print("No actions yet." if actions else "No turns yet.")


def _describe(trace: Json, zone: ZoneInfo) -> str:
    started = datetime.fromisoformat(trace["started_at"]).astimezone(zone)
    details = {
        "heard": trace["text"],
        "route": ": ".join(filter(None, [trace["route"], trace["reason"]])),
        "steps": "; ".join(map(_describe_step, trace["steps"])),
        "reply": trace["reply"],
        "ms": ", ".join(f"{stage} {ms:.0f}" for stage, ms in trace["timings_ms"].items()),
    }
    lines = [f"{started:%b %d %H:%M:%S}  {trace['room']} ({trace['source']}): {trace['outcome']}"]
    lines += [f"  {label:<6} {text}" for label, text in details.items() if text]
    return "\n".join(map(printable, lines)) + "\n"


def _describe_action(action: Json, zone: ZoneInfo) -> str:
    at = datetime.fromisoformat(action["at"]).astimezone(zone)
    claimed = action["claimed"] and f"said to be {action['claimed']}"
    who = ", ".join(filter(None, [action["room"], action["channel"], action["person"], claimed]))
    what = _describe_step(action["arguments"] | {"intent": action["intent"]})
    outcome = " by ".join(filter(None, [action["outcome"], action["refused_by"]]))
    return printable(f"{at:%b %d %H:%M:%S}  {who}: {what}: {outcome}. {action['reply']}".rstrip())


def _describe_step(step: Json) -> str:
    slots = (f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in step.items() if k != "intent")
    return " ".join([step["intent"], *slots])
