"""The one contract of a skill, whether it is built in or a plug-in (docs/reference/plugins.md).

A simple skill writes `run`. A fuller one writes `interpret`, `foresee` and `carry_out`.
Plug-ins extend this class too, so it is light to import, and has no property that could stand in
the way of an attribute of theirs.
"""

from __future__ import annotations

import asyncio
import copy
import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import BaseModel, ValidationError

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.language.wording import ENGLISH, path_of
from roomtone_hub.support.health import Status
from roomtone_hub.support.plugin_thread import Broken, text_or_nothing
from roomtone_hub.understanding.plan import Completeness, Step, family_of, is_query

if TYPE_CHECKING:
    from roomtone_hub.language.language import Language, Wording

log = logging.getLogger(__name__)

RUN = "skill.run"  # the intent of a step that names its skill, and holds only arguments
ARGUMENTS = "arguments"  # the slot that holds them, as JSON
PROPOSED = "proposed"  # the slot with the arguments of a risky skill that an LLM has chosen
DELAY = "delay"  # the slot that makes a step a delayed one
ENDS = Slot("ends", True)  # on the delayed step that ends a command "for ten minutes"
PATIENT = Slot("patient", True)  # on a step whose result is waited for, however long it takes
COVERS = "covers"  # the slot of a step whose reply stands for those of so many steps before it
MOST_RESULT_CHARACTERS = 8000

Arguments = Mapping[str, Any]


class SkillError(Exception):
    """The request cannot be met, and the skill is not broken. The message is spoken."""


class BadArguments(ValueError):
    """The message says what is wrong, in a way that an LLM can act on."""


class NoArguments(BaseModel):
    pass


class Traits(NamedTuple):
    """What a skill's file says of one of its intents, in its table [intents]."""

    words: str = ""  # as in "shall I ...?" and "I'll ...", with {things} and {name}
    is_relative: bool = False  # its amount is by how much, and not to what
    opposite: str | None = None  # what ends it after "for ten minutes"
    on_a_player: str = ""  # the command that does the same to a TV: "pause", "volume up"
    # For a time with no AM or PM on a later day: the half that suits it, and from which hour.
    # The half is "ask" if a family wants it as often in one as in the other.
    usual_half: Sequence[Any] = (None,)


@dataclass(frozen=True)
class Outcome:
    text: str = ""  # nothing, to stay silent
    asks_for: str | None = None  # the slot that the text asks about
    amendable: bool = False  # more may well follow, so the microphone stays open a little
    failed: bool = False
    undo: Callable[[], Awaitable[bool]] | None = None  # takes it back, and says if that worked
    undo_only: Callable[[Collection[str]], Awaitable[bool]] | None = None  # for some of its ids
    # Set if even "never mind" takes it back, as with a timer: what to say then, if anything.
    called_off: str | None = None
    result: str = ""  # words that a follow-up may go on from, as "plus 4" does from "56"
    to_reword: str = ""  # the whole of a result that is not verbatim; `text` is its first paragraph


class Skill:
    """Only `run` and `carry_out` may change anything. Any thread may call the rest."""

    id: str  # its intents' names up to the dot
    description: str  # with one, the router may choose it
    examples: Sequence[str]  # for the router
    schema: type[BaseModel] = NoArguments

    outward = False  # it sends something out of the house, so it needs approval
    destructive = False  # it cannot be undone, so it needs approval
    fetched = False  # its result holds other people's text, which must start no action
    verbatim = True  # its result is spoken as it is, and not reworded by the LLM
    within_s: float = 10
    settings: Mapping[str, Any] = {}  # a plug-in's table under [plugins.settings]

    off: str | None = None  # what to say, if it is not set up
    is_plugin = False
    fixed_arguments: Arguments = {}  # the owner's, which are added to those of every step
    # For the table of permissions, by intent. Any other is a question, or everyday control.
    action_kinds: Mapping[str, ActionKind] = {}
    delayable = False  # its commands can be given for later
    runs_alongside = False  # a step for a slow device holds up only later ones for that device
    opens_doors = False  # then a guess at its words opens nothing
    joins_conversation = True  # the LLM is shown its turns
    # Its words may be one person's alone. They are in no action log, and with an external agent,
    # which has a memory of its own, it is not used.
    is_private = False
    skips_hooks = False  # it must work whatever is broken
    is_an_aside = False  # the talk goes on as if it had not been asked for

    def __init__(self, language: Language | None = None) -> None:
        """A built-in skill's words are in the file beside its module. A plug-in has none."""
        super().__init__()
        if language:
            self.language, self.wording = language, _wording_of(type(self), language)
            data = self.wording.data
            self.description, self.examples = data["description"], data["examples"]

    def run(self, arguments: Any, asker: Asker) -> str | Awaitable[str | None] | None:
        """Take an instance of `schema`, and return the answer. It may be `async`."""
        raise NotImplementedError

    async def load(self) -> None:
        """Take up what it has stored. A hub calls this as it starts, and a dry run does not."""

    # From words to a step.

    def readers(self) -> Mapping[str, Reader]:
        """The slots of its sentences that code reads, such as the names in the house."""
        return {}

    def names(self) -> Mapping[Reader, Sequence[str]]:
        """What its readers know by name just now, besides the house's, to be found by sound."""
        return {}

    def has_owners_phrase(self, text: str) -> bool:
        """Whether the owner gave it these very words, in a routine or a plug-in."""
        return False

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        """Fill in a step from its slots, and say whether they leave anything open."""
        if not _has_run(self):
            return step, Completeness.CLOSED
        slots = tuple(slot for slot in step.slots if slot.name != ARGUMENTS)
        arguments = Slot(ARGUMENTS, json.dumps(self.arguments_from(dict(slots))))
        return replace(step, slots=(*slots, arguments)), Completeness.COULD_GO_ON

    def arguments_from(self, slots: Mapping[str, Any]) -> Arguments:
        """By default, the slots are named as the schema's fields are."""
        return slots

    def combine(self, earlier: Step, more: Slots, room: str) -> Slots:
        """The slots of an earlier step once the answer to its question is among them."""
        return earlier.slots + more

    # What it says of itself and of its steps.

    def is_set_up(self) -> bool:
        """Whether "what can you do?" counts it as working."""
        return not self.off

    def health_checks(self) -> list[Callable[[], Status]]:
        return []

    def common_replies(self) -> Iterator[str]:
        """The sentences that it is likely to say, likeliest first."""
        return iter(())

    def spoken_name(self) -> str:
        return self.id.replace("_", " ")

    def is_for(self, asker: Asker) -> bool:
        """Whether they may use it at all. The table of permissions then says how."""
        return True

    def needs_approval(self) -> bool:
        return self.outward or self.destructive

    def action_kind(self, step: Step) -> ActionKind:
        if self.needs_approval():
            return ActionKind.PROPOSED if PROPOSED in dict(step.slots) else ActionKind.RISKY
        usual = ActionKind.ASK if is_query(step.intent) else ActionKind.CONTROL
        return self.action_kinds.get(step.intent, usual)

    def traits(self, step: Step) -> Traits:
        intents = self.wording.data["intents"]
        return Traits(**intents.get(step.intent, intents.get("other", {})))

    def ending_of(self, step: Step) -> Step | None:
        """What ends the step after "for ten minutes"."""
        opposite = self.traits(step).opposite
        return Step(opposite, step.targets, name=step.name, ids=step.ids) if opposite else None

    def targets_in_brief(self, step: Step) -> str:
        """A few words for them, if that is better than naming each."""
        return ""

    def can_be_corrected(self, step: Step) -> bool:
        """Not if the step has lasting effects and gives no `undo`: it would be taken twice."""
        return not _has_run(self)

    def needs_a_room(self, step: Step) -> bool:
        """It would ring nowhere, if a chat that has no room asked for it."""
        return False

    def is_personal(self, step: Step) -> bool:
        """Whether it is about the asker's own things, so that nobody else may follow it up."""
        return self.is_private

    def is_off_the_record(self, intent: str, failed: bool) -> bool:
        """The words of the turn must not be kept."""
        return False

    # Taking a step.

    def foresee(self, step: Step, room: str) -> Outcome:
        """What carrying out the step now would give, if nothing failed."""
        return Outcome(self.off, failed=True) if self.off else Outcome()

    async def carry_out(self, step: Step, room: str) -> Outcome:
        foreseen, say = self.foresee(step, room), self.wording.say
        if foreseen.failed or not _has_run(self):
            return foreseen
        if self.needs_approval() and not step.approval:
            return Outcome(say("run_unapproved"), failed=True)
        try:
            text = await self.call(arguments_of(step), step.asker or Asker(room)) or say("run_done")
        except SkillError as error:
            return Outcome(str(error), failed=True)
        except BadArguments:
            return Outcome(say("run_without_details"), failed=True)
        except TimeoutError:
            return Outcome(say("run_too_slow"), failed=True)
        except Exception as error:
            if not isinstance(error, Broken):  # which has been named already
                log.exception("The %s skill failed", self.id)
            return Outcome(say("run_broken", name=self.spoken_name()), failed=True)
        if self.verbatim:
            return Outcome(text)
        return Outcome(text.strip().partition("\n\n")[0], to_reword=text)

    def json_schema(self) -> dict[str, Any]:
        return self.schema.model_json_schema()

    async def check(self, arguments: Arguments) -> None:
        """Raises `BadArguments`."""
        validated(self, arguments)

    async def call(self, arguments: Arguments, asker: Asker) -> str:
        """Call `run` within its time limit."""
        async with asyncio.timeout(self.within_s):
            return await result_of(self, arguments, asker)


def step_for(skill: Skill, arguments: Arguments) -> Step:
    """The step that calls a skill's `run`, when none of its own sentences was said."""
    slots = (Slot(ARGUMENTS, json.dumps({**arguments, **skill.fixed_arguments})),)
    return Step(RUN, (skill.spoken_name(),), name=skill.id, slots=slots)


def skill_id(step: Step) -> str:
    return str(step.name) if step.intent == RUN else family_of(step.intent)


def arguments_of(step: Step) -> dict[str, Any]:
    return dict(json.loads(dict(step.slots).get(ARGUMENTS, "{}")))


def validated(skill: Skill, arguments: Arguments) -> BaseModel:
    try:
        return skill.schema.model_validate(dict(arguments))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise BadArguments("; ".join(problems)) from None


async def result_of(skill: Skill, arguments: Arguments, asker: Asker) -> str:
    try:
        result = skill.run(validated(skill, arguments), asker)
        result = await result if isinstance(result, Awaitable) else result
    except SkillError as error:
        raise SkillError(text_or_nothing(str(error), MOST_RESULT_CHARACTERS)) from None
    return text_or_nothing(result, MOST_RESULT_CHARACTERS)


def _has_run(skill: Skill) -> bool:
    return skill.is_plugin or type(skill).run is not Skill.run


def _wording_of(kind: type, language: Language) -> Wording:
    """Its own file, with whatever it lacks taken from those of the bases that skills share."""
    bases = [one for one in kind.__mro__[1:] if issubclass(one, Skill) and not hasattr(one, "id")]
    files = map(inspect.getfile, [kind, *bases])
    worded = (one for one in files if path_of(one, ENGLISH).exists())
    own, *shared = map(language.wording_of, worded)
    data = dict(own.data)
    for key, value in (item for one in shared for item in one.data.items()):
        data[key] = value | data.get(key, {}) if isinstance(value, dict) else data.get(key, value)
    wording = copy.copy(own)
    wording.data = data
    return wording
