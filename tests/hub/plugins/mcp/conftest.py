import json
import sys

import pytest

from tests.kit import assistant_home, toy_mcp
from tests.kit.rooms import until

EVERYONES = {"people": ["household"], "safe": True}


class Home(assistant_home.Home):
    """A hub with MCP servers. The toy one keeps its files in `folder`."""

    def __init__(self, folder):
        super().__init__(folder / "data")
        self.folder = folder

    def toy(self, **tools):
        command = [sys.executable, "-I", "-S", toy_mcp.__file__]
        return {"command": command, "folder": self.folder, "tools": tools}

    async def serve(self, has_llm=False, **settings):
        self.settings |= {"memory": {"learn": False, "people": ["Sam", "Jo"]}, **settings}
        await self.start(**({} if has_llm else {"model": []}))
        await until(lambda: all("starting" not in one.detail for one in self.servers()))

    def servers(self):
        return [one for one in self.hub.health.statuses() if one.name.startswith("MCP server")]

    def noted(self, key):
        return noted(self.folder, key)

    def route(self, skill, **arguments):
        def fill(request):
            return {"skill": skill} if request.schema.get("title") == "Choice" else arguments

        self.llm.fill = fill


def noted(folder, key):
    lines = (folder / "log").read_text().splitlines() if (folder / "log").exists() else []
    return [entry[key] for entry in map(json.loads, lines) if key in entry]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)
