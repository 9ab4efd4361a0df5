"""The settings under [research] (docs/reference/assistant.md)."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from roomtone_hub.config.fields import Network, Section, did_you_mean
from roomtone_hub.config.mcp import SEPARATOR

WEB_TOOLS = ("search", "read")
RoleName = Literal["planner", "researcher", "writer", "assembler"]


def _known(tool: str) -> str:
    if tool not in WEB_TOOLS and SEPARATOR not in tool:
        hint = did_you_mean(tool, WEB_TOOLS)
        raise ValueError(f"must be 'search' or 'read', or an MCP server's 'SERVER/TOOL'{hint}")
    return tool


def _usable(tools: list[str]) -> list[str]:
    if "read" in tools and "search" not in tools:
        raise ValueError('"read" opens only search results; add "search"')
    return tools


Tools = Annotated[list[Annotated[str, AfterValidator(_known)]], AfterValidator(_usable)]


class Role(Section):
    tools: Tools = []
    tool_steps: Annotated[int, Field(strict=True, ge=1, le=50)] = 5  # for each of its tasks
    instructions: Annotated[str, Field(max_length=2000)] = ""  # added to the built-in ones

    @property
    def skills(self) -> list[str]:
        """The ids of its MCP tools."""
        return [tool for tool in self.tools if tool not in WEB_TOOLS]


class Researcher(Role):
    tools: Tools = ["search", "read"]


class Research(Section):
    steps: Annotated[int, Field(strict=True, ge=6, le=1000)] = 60
    minutes: Annotated[float, Field(gt=0, le=1440)] = 45
    questions: Annotated[int, Field(strict=True, ge=1, le=12)] = 4
    allow: list[Network] = []  # private addresses that may be read all the same
    planner: Role = Role()
    researcher: Researcher = Researcher()
    writer: Role = Role()
    assembler: Role = Role()

    @property
    def roles(self) -> list[Role]:
        return [self.planner, self.researcher, self.writer, self.assembler]

    @property
    def needs_search(self) -> bool:
        """Not if its roles have only MCP tools."""
        tools = {tool for role in self.roles for tool in role.tools}
        return not tools or "search" in tools

    def role(self, name: RoleName) -> Role:
        role: Role = getattr(self, name)
        return role
