"""The settings under [research] (docs/reference/assistant.md)."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from roomtone_hub.config.fields import Network, Section

Tool = Literal["search", "read"]
RoleName = Literal["planner", "researcher", "writer", "assembler"]


def _usable(tools: list[Tool]) -> list[Tool]:
    if "read" in tools and "search" not in tools:
        raise ValueError('"read" opens only search results; add "search"')
    return tools


Tools = Annotated[list[Tool], AfterValidator(_usable)]


class Role(Section):
    tools: Tools = []
    tool_steps: Annotated[int, Field(strict=True, ge=1, le=50)] = 5  # for each of its tasks
    instructions: Annotated[str, Field(max_length=2000)] = ""  # added to the built-in ones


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

    def role(self, name: RoleName) -> Role:
        role: Role = getattr(self, name)
        return role
