"""A call for help gets one fixed, true answer, before any other skill, model or agent has a say."""

from collections.abc import Iterable, Iterator

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Plan, Step

LONGEST_CHARACTERS = 400  # a longer text is searched only at its start, as it was pasted


class Emergency(Skill):
    """It reads patterns and no grammar: in a panic, any words may surround the ones that count."""

    id = "emergency"
    skips_hooks = True

    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._cry, self._opening_cry, self._only_talk = map(
            self.wording.pattern, ("cry", "opening_cry", "only_talk")
        )

    def plan(self, request: Request, rest: Rest, skills: Iterable[Skill]) -> Plan:
        """A cry that does not open the text may be part of a reminder, a title or a question.

        The owner's own phrase wins, as a routine or a plug-in may really raise an alarm.
        """
        text, room = request.text, request.room
        words = " ".join(split_words(text[:LONGEST_CHARACTERS]))
        if not self._opening_cry.match(words) or any(one.has_owners_phrase(text) for one in skills):
            plan = rest(text)
            cry = len(text) <= LONGEST_CHARACTERS and self._cry.search(words)
            is_command = plan.is_exact and plan.is_whole
            if not cry or is_command or self._only_talk.search(words[: cry.start()]):
                return plan
        steps = (Step("emergency.help"),)
        return Plan(text, room, steps, Completeness.COULD_GO_ON, "grammar", "a call for help")

    def action_kind(self, step: Step) -> ActionKind:
        return ActionKind.ASK

    def foresee(self, step: Step, room: str) -> Outcome:
        return Outcome(self.wording.say("cannot_call"))

    def stock_replies(self) -> Iterator[str]:
        yield self.wording.say("cannot_call")
