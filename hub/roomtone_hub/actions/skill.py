"""What every skill is: it reads its own sentences into steps, and carries those out."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import plain_names
from roomtone_hub.language.patterns import Reader, Slots
from roomtone_hub.understanding.plan import Completeness, Step, is_query


class Retraction(NamedTuple):
    """How "cancel that" calls off something that is still to happen."""

    text: str  # what to say once it has, if there is more to say than "undone"
    act: Callable[[], Awaitable[bool]]


@dataclass(frozen=True)
class Outcome:
    text: str = ""  # nothing, to stay silent
    asks_for: str | None = None  # the slot that the text asks about
    amendable: bool = False
    failed: bool = False
    undo: Callable[[], Awaitable[bool]] | None = None  # takes it back, and says if that worked
    retraction: Retraction | None = None


class Skill(ABC):
    """Only `carry_out` may change anything. Any thread may call the rest."""

    family: ClassVar[str]  # its intents' names up to the dot
    # For the table of permissions, by intent. Any other is a question, or everyday control.
    action_kinds: ClassVar[Mapping[str, ActionKind]] = {}
    opens_doors: ClassVar[bool] = False  # then a guess at its words opens nothing
    skips_hooks: ClassVar[bool] = False  # it must work whatever is broken

    def __init__(self, module_file: str, language: Language) -> None:
        self.language = language
        self.wording = Wording(module_file, language.code)

    def readers(self) -> Mapping[str, Reader]:
        """The slots of its sentences that code reads, such as the names in the house."""
        return {}

    def names(self) -> Mapping[Reader, Sequence[str]]:
        """What its readers know by name just now, besides the house's, to be found by sound."""
        return {}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return step, Completeness.CLOSED

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        return earlier.slots + more

    def has_owners_phrase(self, text: str) -> bool:
        """Whether the owner gave it these very words, in a routine or a plug-in."""
        return False

    def action_kind(self, step: Step) -> ActionKind:
        usual = ActionKind.ASK if is_query(step.intent) else ActionKind.CONTROL
        return self.action_kinds.get(step.intent, usual)

    @abstractmethod
    def foresee(self, step: Step, room: str) -> Outcome:
        """What carrying out the step now would give, if nothing failed."""

    async def carry_out(self, step: Step, room: str) -> Outcome:
        return self.foresee(step, room)

    def is_set_up(self) -> bool:
        """Whether "what can you do?" counts it as working."""
        return True

    def stock_replies(self) -> Iterator[str]:
        """The sentences that it is likely to say, likeliest first."""
        return iter(())


def room_reader(language: Language, house: House) -> Reader:
    """Reads the names of the rooms, those added later included."""
    return lambda reading, at: plain_names(language, house.rooms).read(reading, at)
