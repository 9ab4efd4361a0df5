import pytest

from benchmarks.scripted_web import Script, ScriptedWeb
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.web.approvals import waiting_approvals
from tests.kit import assistant_home as assistant
from tests.kit.rooms import until

ASK = "Research heat pumps and tell me when it's done."


class Home(assistant.Home):
    """A hub whose scripted LLM researches a loopback site."""

    async def __aenter__(self):
        await super().__aenter__()
        self.web = await self._closing.enter_async_context(ScriptedWeb())
        self.script = Script(self.web.url)
        self.llm.fill, self.llm.talk = self.script.fill, self.script.talk
        self.research = {"allow": ["127.0.0.1"], "questions": 1}
        self.settings |= {"search": {"url": self.web.url}, "research": self.research}
        self.settings["memory"] = {"learn": False, "people": ["Sam", "Jo"]}
        return self

    @property
    def jobs(self):
        return self.hub.research.jobs(EVERYONE)

    async def ended(self):
        """The latest job, once memory has any report."""
        job = self.jobs[0]
        await until(lambda: job.is_indexed or job.state in ("failed", "cancelled"), 3600)
        return job

    def approvals(self):
        return waiting_approvals(self.hub.approvals)

    def report(self, job):
        return (self.data_dir / "research" / job.id / "report.md").read_text()

    async def found(self, viewer=EVERYONE):
        return [one.text for one in await self.hub.memory.search("lighthouses", viewer)]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "data")


@pytest.fixture
def web():
    return ScriptedWeb()
