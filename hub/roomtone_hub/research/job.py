"""A job's state, which is all that a restart needs besides the texts in its folder."""

from enum import StrEnum

from pydantic import AwareDatetime, BaseModel, Field

from roomtone_hub.config.research import RoleName
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.memory.facts import EVERYONE, Viewer


class JobState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Source(BaseModel):
    """A fetched page, or a tool's answer. It is cited by its place in the job's list."""

    url: str  # after any redirects; a tool's answer has none
    found_at: str
    title: str


class Lead(BaseModel):
    """A search result, which is the only kind of address that a role can have fetched."""

    url: str
    label: str
    is_tried: bool = False


class Trail(BaseModel):
    """What the task under way has done with its tools."""

    steps: int = 0
    is_over: bool = False
    leads: list[Lead] = []
    events: list[str] = []
    used: list[str] = []  # MCP tools, by id
    read: list[int] = []  # sources, by number


class Job(BaseModel):
    id: str = Field(default="", exclude=True)  # its folder's name
    topic: str
    person: str | None  # None for the household
    asker: Asker
    asked_at: AwareDatetime
    state: JobState = JobState.WAITING
    reason: str = ""  # why it failed, or what cut it short
    trouble: str = ""  # why its last step failed

    steps: int = 0
    seconds: float = 0
    role: RoleName = "planner"
    questions: list[str] = []
    sources: list[Source] = []
    finished: dict[str, list[int]] = {}  # the tasks, each with the sources that it may cite
    trail: Trail = Trail()

    is_indexed: bool = False
    tell_until: AwareDatetime | None = None  # set while the asker has yet to hear how it ended

    @property
    def is_open(self) -> bool:
        return self.state in (JobState.WAITING, JobState.RUNNING)

    @property
    def percent(self) -> int:
        if self.state is JobState.DONE:
            return 100
        return 100 * len(self.finished) // (2 + 2 * max(1, len(self.questions)))

    def is_within_reach_of(self, viewer: Viewer) -> bool:
        return viewer is EVERYONE or self.person in (None, viewer)


def research_wording(language: Language) -> Wording:
    return language.wording_of(__file__)
