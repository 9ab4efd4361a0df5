"""Settings for approving what an LLM proposes (docs/channels.md#approvals)."""

from roomtone_hub.config.fields import Room, Section


class ApprovalSettings(Section):
    rooms: list[Room] = []  # where a spoken "yes" is enough
