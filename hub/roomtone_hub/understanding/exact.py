"""The last stage: a skill's sentence as it stands, or the answer to its question."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from roomtone_hub.language.free_text import written_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.grammar import Grammar, Interpreter, Parse
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Completeness, Opening, Plan, Step, family_of

MAX_CHARACTERS = 1000
MAX_WORDS = 60  # several commands in one breath still fit

_Understood = list[tuple[Step, Completeness]]


def within_length(request: Request, rest: Rest) -> Plan:
    if len(request.text) > MAX_CHARACTERS:
        return _refusal(request.text, request.room, f"longer than {MAX_CHARACTERS} characters")
    return rest(request.text)


class ExactMatch:
    def __init__(self, language: Language, skills: Iterable[Interpreter]) -> None:
        self._language = language
        self._grammar = Grammar(language, skills)
        self.sentence = self._grammar.sentence  # the pattern of every request

    def plan(self, request: Request, rest: Rest) -> Plan:
        text, room = request.text, request.room
        if not (heard := written_words(text)):
            return _refusal(text, room, "no words")
        words = [word for word in heard if word not in self._language.ignored]
        if len(words) > MAX_WORDS:
            plan = _refusal(text, room, "it is longer than any command")
        else:
            plan = self._read(text, words, room, request.opening)
        if heard[-1] in self._language.dangling:
            return replace(plan, completeness=Completeness.UNFINISHED, starts_loosely=False)
        return plan

    def _read(self, text: str, words: list[str], room: str, opening: Opening | None) -> Plan:
        asked = "?" in text
        is_polite = not self._language.please.isdisjoint(written_words(text))
        parses = self._parse(words, opening)
        if opening and parses[0].clauses:
            parse, understood = parses[0], _answer(parses[0], opening, room)
        else:
            parse, understood = parses[-1], _requests(parses[-1], room, asked, is_polite)

        if not understood:
            starts = any(one.is_start for one in parses) and not self._grammar.is_whole(words)
            if starts or self._misheard_dangle(words, opening):
                plan = _refusal(
                    text, room, "it is only the start of a command", Completeness.UNFINISHED
                )
                loosely = starts and not any(one.starts_exactly for one in parses)
                return replace(plan, starts_loosely=loosely)
            return _refusal(text, room, "no command has all of these words")

        steps = tuple(step for step, _ in understood)
        completeness = understood[-1][1]
        if parse.name_cut_short or steps[-1].missing:
            completeness = completeness.or_later(Completeness.COULD_GO_ON)
        ends_on_number = self._language.numbers.is_number(words[-1])  # "lamp 2" means what it says
        if parse.is_start or (not ends_on_number and self._misheard_dangle(words, opening)):
            completeness = Completeness.UNFINISHED
        continues = parse is not parses[-1]
        route = "dialogue" if continues else "grammar"
        plan = Plan(text, room, steps, completeness, route, _reason(steps), continues)
        return replace(plan, has_free_text=parse.has_free_text)

    def _parse(self, words: Sequence[str], opening: Opening | None) -> list[Parse]:
        """The words as an answer, if one is possible, and then as a request of their own."""
        request = self._grammar.parse(words)
        if opening is None:
            return [request]
        return [
            self._grammar.parse_answer(words, family_of(opening.step.intent), opening.wants),
            request,
        ]

    def _misheard_dangle(self, words: Sequence[str], opening: Opening | None) -> bool:
        """Whether the words start a sentence once a last "4" is read as "for"."""
        meant = self._language.sound_alikes.get(words[-1]) if words else None
        if meant is None:
            return False
        return any(
            one.is_start or one.clauses for one in self._parse([*words[:-1], meant], opening)
        )


def _refusal(
    text: str, room: str, reason: str, completeness: Completeness = Completeness.COULD_GO_ON
) -> Plan:
    return Plan(text, room, (), completeness, "none", reason)


def _answer(parse: Parse, opening: Opening, room: str) -> _Understood:
    ((form, more),) = parse.clauses
    earlier = opening.step
    slots = form.skill.combine(earlier, more, room)
    draft = Step(earlier.intent, about=earlier.about, replaces=earlier.replaces, slots=slots)
    step, completeness = form.skill.interpret(draft, room)
    return [(step, completeness.or_later(Completeness(form.ending)))]


def _requests(parse: Parse, room: str, asked: bool, is_polite: bool) -> _Understood:
    understood = []
    for form, slots in parse.clauses:
        intent = form.if_asked if asked and form.if_asked else form.intent
        if is_polite and not asked and "unsure" in dict(slots):
            slots = (*slots, Slot("agreed", True))  # with "please", it is no clipped question
        step, completeness = form.skill.interpret(Step(intent, about=form.about, slots=slots), room)
        # In "are the hall lights on and the porch lights off", the question carries on.
        asked = asked or step.intent.endswith(".query")
        understood.append((step, completeness.or_later(Completeness(form.ending))))
    return understood


def _reason(steps: Sequence[Step]) -> str:
    return "matched " + ", ".join(
        f"{step.intent} without {step.missing}" if step.missing else step.intent for step in steps
    )
