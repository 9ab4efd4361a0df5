"""Settings for approving what an LLM proposes (docs/reference/permissions.md)."""

from roomtone_hub.config.fields import Room, Section


class ApprovalSettings(Section):
    rooms: list[Room] = []  # where a spoken "yes" is enough
