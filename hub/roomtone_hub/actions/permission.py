"""The one table of who may do what. docs/reference/permissions.md prints it.

A skill says which kind of action a step is, and the API's guard which kind a route is.
"""

from enum import StrEnum

from roomtone_hub.home import asker as channels
from roomtone_hub.home.asker import Asker, Recognition


class Caller(StrEnum):
    ROOM = "Room"
    CHILD = "Child"
    OWNER = "Owner"
    PERSON = "Person"
    TELEGRAM = "Telegram"
    GUEST = "Guest"
    MCP = "MCP"
    MQTT = "MQTT"


class ActionKind(StrEnum):
    ASK = "Ask a question"
    CONTROL = "Use lights, devices, music and lists; set timers, alarms and reminders"
    SHUT = "Lock, close or switch off"
    ANNOUNCE = "Announce"
    CALENDAR = "Read the household's calendars, and one's own"
    SCHEDULE = "Change an event in one of those, once it is read back"
    MAIL = "Read the household's mail and one's own, and mark it as read"
    REMEMBER = "Add a fact"
    REPLACE = "Replace a fact"
    CANCEL = "Cancel or move a timer, alarm, reminder, alert or job of the household"
    ERASE_OWN = "Forget everything about oneself"
    ERASE = "Forget a fact, clear a list, or cancel all alarms or reminders"
    RISKY = "Change a device with `confirm`, send an email, or run a risky skill by its example"
    OPEN = "Open a door, with the PIN"
    PROPOSED = "Run a risky skill that an LLM chose"
    APPROVE = "Approve what waits for the owner"
    MANAGE = "Use the dashboard and the rest of the API"


class PermissionRule(StrEnum):
    YES = "yes"
    NO = "no"
    ASKS = "asks"  # whoever asked may approve it
    LISTED = "if listed"  # as ASKS in the rooms under [approvals], and otherwise as OWNER
    OWNER = "owner"  # it waits for a caller who may APPROVE


YES, NO, ASKS, LISTED, OWNER = PermissionRule

# fmt: off
TABLE: dict[ActionKind, tuple[PermissionRule, ...]] = {
    #                      Room    Child  Owner Person Telegram Guest  MCP    MQTT
    ActionKind.ASK:       (YES,    YES,   YES,  YES,   YES,     YES,   YES,   NO),
    ActionKind.CONTROL:   (YES,    YES,   YES,  YES,   YES,     YES,   YES,   NO),
    ActionKind.SHUT:      (YES,    YES,   YES,  YES,   YES,     YES,   YES,   NO),
    ActionKind.ANNOUNCE:  (YES,    YES,   YES,  YES,   YES,     YES,   YES,   YES),
    ActionKind.CALENDAR:  (YES,    YES,   YES,  YES,   YES,     NO,    YES,   NO),
    ActionKind.SCHEDULE:  (YES,    NO,    YES,  YES,   YES,     NO,    NO,    NO),
    ActionKind.MAIL:      (YES,    NO,    YES,  YES,   YES,     NO,    NO,    NO),
    ActionKind.REMEMBER:  (YES,    YES,   YES,  YES,   YES,     YES,   YES,   NO),
    ActionKind.REPLACE:   (YES,    NO,    YES,  YES,   YES,     NO,    NO,    NO),
    ActionKind.CANCEL:    (YES,    NO,    YES,  YES,   YES,     NO,    YES,   NO),
    ActionKind.ERASE_OWN: (YES,    NO,    YES,  YES,   YES,     YES,   NO,    NO),
    ActionKind.ERASE:     (YES,    NO,    YES,  YES,   YES,     NO,    NO,    NO),
    ActionKind.RISKY:     (ASKS,   OWNER, ASKS, ASKS,  ASKS,    OWNER, OWNER, NO),
    ActionKind.OPEN:      (ASKS,   OWNER, ASKS, ASKS,  ASKS,    OWNER, OWNER, NO),
    ActionKind.PROPOSED:  (LISTED, OWNER, ASKS, OWNER, ASKS,    OWNER, OWNER, NO),
    ActionKind.APPROVE:   (NO,     NO,    YES,  NO,    YES,     NO,    NO,    NO),
    ActionKind.MANAGE:    (NO,     NO,    YES,  NO,    NO,      NO,    NO,    NO),
}
# fmt: on

_CALLERS = {
    # What nobody is asking for just now is the owner's routine, or was allowed when it was set.
    **dict.fromkeys([*channels.IN_A_ROOM, channels.ROUTINE, channels.DELAYED], Caller.ROOM),
    **dict.fromkeys([channels.CHAT, channels.API, channels.DASHBOARD], Caller.OWNER),
    channels.TELEGRAM: Caller.TELEGRAM,
    channels.MCP: Caller.MCP,
    channels.MQTT: Caller.MQTT,
}


def caller_of(asker: Asker) -> Caller:
    """A recording can pass for a voice, so being recognised can only take rights away."""
    if asker.recognition is Recognition.CHILD:
        return Caller.CHILD
    caller = _CALLERS.get(asker.channel, Caller.GUEST)
    return Caller.PERSON if caller is Caller.OWNER and asker.person else caller


def rule_for(asker: Asker, kind: ActionKind) -> PermissionRule:
    """The most that the owner can give a child is what any voice in the room has."""
    name = kind.name.lower()
    if name in asker.may_not:
        return NO
    caller = Caller.ROOM if name in asker.may else caller_of(asker)
    return TABLE[kind][list(Caller).index(caller)]


def allows(asker: Asker, kind: ActionKind) -> bool:
    """At once, with no approval."""
    return rule_for(asker, kind) is YES
