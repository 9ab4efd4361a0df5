"""A call for help gets one fixed, true answer, before any other skill, model or agent has a say."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import Language
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.classifier import Classifier
from roomtone_hub.understanding.meanings import examples_of, lines, unrelated_examples
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import GUESSED, Completeness, Plan, Step

LONGEST_CHARACTERS = 400  # a longer text is searched only at its start, as it was pasted
LOWEST_SCORE = 0.4  # a needless answer costs less than a missed one


class Emergency(Skill):
    """It reads no grammar: in a panic, any words may surround the ones that count.

    Patterns know the usual cries, and a classifier the likeness of others to its examples.
    """

    id = "emergency"
    skips_hooks = True

    def __init__(self, language: Language) -> None:
        super().__init__(language)
        self._cry, self._opening_cry, self._only_talk = map(
            self.wording.pattern, ("cry", "opening_cry", "only_talk")
        )
        self._classifier: Classifier | None = None
        self._command_stems: set[str] = set()

    def learn(self, embedder: Embedder, skills: Collection[Skill]) -> None:
        """Unless it knows some talk of the house, a garbled command looks like trouble at home."""
        data = self.language.wording_of(str(Path(__file__).with_name("likeness"))).data
        vocabulary = (word for one in skills for word in one.wording.data["vocabulary"])
        self._command_stems = set(map(self.language.stem, vocabulary))
        meanings = (table for one in skills for table in examples_of(one).get("meanings", ()))
        commands = [line for table in meanings for line in lines(table["examples"])]
        ordinary = lines(data["ordinary"]) + unrelated_examples(self.language) + commands
        self._classifier = Classifier(
            embedder, [lines(data["urgent"]), ordinary], f"{self.id}.{self.language.code}"
        )

    def plan(self, request: Request, rest: Rest, skills: Iterable[Skill]) -> Plan:
        """A cry that does not open the text may be part of a reminder, a title or a question.

        The owner's own phrase wins, as a routine or a plug-in may really raise an alarm.
        """
        text, room = request.text, request.room
        words = " ".join(split_words(text[:LONGEST_CHARACTERS]))
        if not self._opening_cry.match(words) or any(one.has_owners_phrase(text) for one in skills):
            plan = rest(text)
            # The hub's own question takes any words for its answer, so they prove nothing.
            is_taken = plan.is_whole and not (plan.continues and plan.has_free_text)
            if len(text) > LONGEST_CHARACTERS or (is_taken and plan.is_exact):
                return plan
            if not self._is_a_cry(text, words, request.may_guess and not is_taken):
                return plan
        steps = (Step("emergency.help"),)
        is_exact = self._opening_cry.match(words) or self._cry.search(words)
        route = "grammar" if is_exact else GUESSED
        ending = Completeness.COULD_GO_ON
        return Plan(text, room, steps, ending, route, "a call for help", must_be_heard=True)

    def _is_a_cry(self, text: str, words: str, may_guess: bool) -> bool:
        cry = self._cry.search(words)
        if self._only_talk.search(words[: cry.start()] if cry else words):
            return False
        if cry or not (may_guess and self._classifier):
            return bool(cry)
        if len(self._command_stems.intersection(map(self.language.stem, words.split()))) > 1:
            return False  # "turn" and "light" together are from a command
        return self._classifier.scores(text.lower().rstrip(".?!"))[0] >= LOWEST_SCORE

    def action_kind(self, step: Step) -> ActionKind:
        return ActionKind.ASK

    def foresee(self, step: Step, room: str) -> Outcome:
        return Outcome(self.wording.say("cannot_call"))

    def common_replies(self) -> Iterator[str]:
        yield self.wording.say("cannot_call")
