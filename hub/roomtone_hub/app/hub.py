"""A running hub, as a record of its parts. Only `app` and what is above it may know this."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.actions.pin import Pin
from roomtone_hub.actions.registry import Registry
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.language.language import Language
from roomtone_hub.memory.action_log import ActionLog
from roomtone_hub.memory.memory import Memory
from roomtone_hub.music.jukebox import Jukebox
from roomtone_hub.research.job_queue import JobQueue
from roomtone_hub.satellites.own.pairing import Invite, Pairing
from roomtone_hub.satellites.roster import SatelliteRoster
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.custom.skill import Publish
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.store.traces import Traces
from roomtone_hub.support.health import Health
from roomtone_hub.turn.responder import Responder
from roomtone_hub.turn.turn import TurnContext


@dataclass
class Hub:
    config: Config
    language: Language
    house: House
    health: Health
    now: Callable[[], datetime]
    responder: Responder
    assistant: Assistant
    approvals: Approvals
    skills: Registry
    traces: Traces
    timers: TimerService
    publishers: list[Publish]
    turns: TurnContext
    switchboard: Switchboard
    readings: Readings
    pairing: Pairing
    roster: SatelliteRoster
    lists: ListStore
    music: Jukebox
    memory: Memory
    actions: ActionLog
    research: JobQueue
    pin: Pin
    routines: list[Routines]  # the skill, in each language
    # The interfaces are built on the hub, and leave these here once they are up.
    http_port: int = field(init=False)
    sign_in_link: Callable[[], str] = field(init=False)  # a new one at each call
    invite_by_broker: Invite | None = field(default=None, init=False)
