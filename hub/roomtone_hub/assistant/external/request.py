"""What an outside agent is given."""

import threading
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class AgentRequest:
    text: str  # the final transcript, or what was typed
    room: str | None
    session: str  # the same for every request from one room, or from one chat
    spoken: bool  # the reply will be read aloud
    cancelled: threading.Event = field(default_factory=threading.Event)  # nobody is waiting now


Ask = Callable[[AgentRequest], AsyncGenerator[str]]  # raises `LlmFailed`
