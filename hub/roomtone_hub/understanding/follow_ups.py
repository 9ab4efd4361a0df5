"""Words that edit the last plan of their place: "and eggs", "no, 12", "a bit more", "plus 4".

They are put into the last sentence, which is planned again. Only the steps that come out different
are taken, and a correction names the steps that they replace. So no skill has sentences for this,
and an edited plan passes the gate as any other does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from roomtone_hub.language.patterns import MatchAttempt, whole_match
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.confirmation import to_be_confirmed
from roomtone_hub.understanding.edits import Edit, Editor, Splice, Words, find, meaning, spliced
from roomtone_hub.understanding.exact import MAX_CHARACTERS
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.pipeline import Last, Request, Rest
from roomtone_hub.understanding.plan import (
    GUESSED,
    UNDO,
    Completeness,
    Plan,
    Sentence,
    Step,
    intents_of,
    is_query,
)

MOST_WORDS = 14
MOST_GUESSES = 6  # of the edits, which come likeliest first: each costs an embedding or two
END_WITHIN_S = 10  # later, words that do not say that they follow up a command are not part of it
RULES = (
    "again",
    "more",
    "too_far",
    "without",
    "leaving",
    "perhaps_instead",
    "instead",
    "another",
    "also",
)  # the first wins


class FollowUps:
    def __init__(self, editor: Editor, is_relative: Callable[[Step], bool]) -> None:
        self._editor, self._is_relative = editor, is_relative
        self._rules = {name: editor.templates.rule(name) for name in RULES}
        self._asked: str = editor.wording.data["asked"]
        ways = editor.wording.data["ways"]
        self._ways = [(editor.templates.compile(say), command) for command, say in ways.items()]
        self._that = editor.templates.rule("that")

    def plan(self, request: Request, rest: Rest) -> Plan:
        plain, last = rest(request.text), request.last
        if plain.is_understood:
            opening = request.opening if plain.continues else None
            is_guess, has_text = plain.route == GUESSED, plain.has_free_text
            said = Sentence(plain.text, plain.steps, opening, request.earlier, is_guess, has_text)
            plain = replace(plain, sentence=replace(said, is_borrowed=plain.is_borrowed))
        if not last or plain.continues or len(request.text) > MAX_CHARACTERS:
            return plain
        words = self._editor.words_of(request.text)
        if not 0 < len(words) <= MOST_WORDS or (plain.only_stops and plain.is_exact):
            return plain
        editing = _Editing(self._editor, last, plain, rest, self._is_relative)
        found = self._from_result(plain, words, last, rest) or self._edit(editing, words)
        return found or self._contrast(editing) or self._about_it(editing, words) or plain

    def _contrast(self, editing: "_Editing") -> Plan | None:
        """In "not orange juice, apple juice", the comma stands for a "but"."""
        found = self._editor.wording.patterns["contrast"].fullmatch(editing.plain.text)
        if not found or editing.plain.is_whole:
            return None
        old, new = (self._editor.words_of(found[part]) for part in ("old", "new"))
        is_a_thing = old and new and self._editor.names_something(new)
        return editing.correction({"old": old, "words": new}, is_sure=False) if is_a_thing else None

    def _about_it(self, editing: "_Editing", words: Words) -> Plan | None:
        """A way to go, as in "a bit lower", is for the devices of the last command."""
        for rule, command in self._ways:
            match = whole_match(rule, words)
            amount = dict(match.slots).get("words", ()) if match else ()
            if match and (plan := editing.for_the_same_devices(command, amount)):
                return plan
        return None

    def _from_result(self, plain: Plan, words: Words, last: Last, rest: Rest) -> Plan | None:
        """After a sum, "plus 4" and "double that" are about its answer."""
        if not last.result:
            return None
        if that := next(spans(self._that, MatchAttempt(words)), None):
            said = [*words[: that.start], last.result, *words[that.stop :]]
        elif plain.is_exact and plain.is_whole:
            return None
        else:
            said = [last.result, *words[words[0] in self._editor.wording.words["openers"] :]]
        for text in (bare := spliced(said, ""), self._asked.format(words=bare)):
            plan = rest.but(may_guess=False, earlier=None)(text)
            if plan.is_whole and intents_of(plan.steps) == intents_of(last.sentence.steps):
                return _followed_up(plain, plan, plan.steps, Sentence(text, plan.steps))
        return None

    def _edit(self, editing: "_Editing", words: Words) -> Plan | None:
        plain, last = editing.plain, editing.last
        stands_alone = plain.is_exact and plain.is_whole
        matches = ((name, whole_match(rule, words)) for name, rule in self._rules.items())
        readings = {name: dict(match.slots) for name, match in matches if match}
        for name, said in readings.items():
            if name.endswith("instead"):
                if stands_alone and self._goes_on_from(last, plain):
                    break
                found = editing.correction(said, is_sure=name == "instead")
            elif name == "another":
                found = editing.another(said["words"])
            elif name == "also" and editing.asks_the_same(said["words"]):
                found = editing.addition(said["words"])
            elif stands_alone or not last.is_done:
                break
            elif name == "also":
                found = editing.addition(said["words"])
            elif name == "without":
                found = editing.exception(said["words"])
            elif name == "leaving":
                found = editing.leaving(said["words"], said["against"].split())
            elif name != "again" and not all(map(self._is_relative, last.sentence.steps)):
                found = None
            elif name == "too_far":
                found = editing.undoing(last.sentence.steps)
            else:
                found = editing.repetition()
            if found:
                return found
        begins_another = plain.is_exact and plain.completeness is Completeness.UNFINISHED
        if readings or stands_alone or begins_another or not last.is_done:
            return None
        return editing.ending(words)

    def _goes_on_from(self, last: Last, plain: Plan) -> bool:
        """An amount, as in "make it ten minutes later", is added to a value and replaces none."""
        was_an_amount = any(map(self._is_relative, last.sentence.steps))
        return not was_an_amount and all(map(self._is_relative, plain.steps))


@dataclass(frozen=True)
class _Editing:
    """One follow-up to one sentence. `plain` is the plan for its words as they stand."""

    editor: Editor
    last: Last
    plain: Plan
    rest: Rest
    is_relative: Callable[[Step], bool]
    _tried: dict[str, Plan] = field(default_factory=dict)

    def correction(self, said: dict[str, Any], is_sure: bool) -> Plan | None:
        words, old, plain = said["words"], self._old, self.plain
        if self._doubts_a_command or self._is_a_negation(said):
            return None
        if "old" in said and whole_match(self.editor.templates.rule("second_thought"), words):
            return None  # the "no" of "no, not milk" is nothing to put in its place
        if not is_sure and self._names_its_own_devices():
            return None
        if is_sure and (whole := self._restated(words, said)):
            return whole
        if "old" in said:
            start = find(said["old"], self.editor.words_of(self.last.sentence.text))
            exact = [] if start is None else [Splice(start, start + len(said["old"]), words, True)]
            plan = self._best_of(exact, words) or self._best(words, Edit.INSTEAD)
        else:
            plan = self._best(words, Edit.INSTEAD)
        if not plan:
            return self.for_the_same_devices(self.editor.wording.data["set_to"], words)
        if plain.is_exact and plain.is_whole and _shape(plan.steps) != _shape(old):
            return None  # "make it blue" after "turn it on" changes no value, and is a new command
        return self._replacing(plan)

    def _names_its_own_devices(self) -> bool:
        """Most German commands start as "make it" does, and each edit that is tried takes time."""
        plain = self.plain
        if not (plain.is_exact and plain.is_whole and all(step.ids for step in plain.steps)):
            return False
        return self.rest.but(may_guess=False, earlier=None)(plain.text).steps == plain.steps

    def asks_the_same(self, words: Words) -> bool:
        """ "And the humidity" is a question by itself, but here it keeps the last one's room."""
        is_alike = self.plain.is_whole and intents_of(self.plain.steps) == intents_of(self._old)
        return is_alike and self._was_a_question and self.last.is_done and len(words) <= 2

    def addition(self, words: Words) -> Plan | None:
        joined = self._appended(self.editor.words_of(self.plain.text))
        if joined and _shape(joined.steps) == _shape(self._old) and not joined.has_free_text:
            return self._replacing(joined)  # "for an hour" and "and ten minutes" are one value
        if not (plan := self._best(words, Edit.ALSO)):
            return None
        if self._doubts_a_command:  # "What about the hall?" is no order
            can_ask = plan.is_whole and len(plan.steps) == 1 and plan.route != "dialogue"
            return replace(to_be_confirmed(plan), text=self.plain.text) if can_ask else None
        sentence = self._sentence(plan)
        if joined and len(joined.steps) == 1:
            sentence = replace(sentence, topic=joined.steps[0])  # "them" is now all of them
        return _followed_up(self.plain, plan, _without(plan.steps, self._old), sentence)

    def another(self, words: Words) -> Plan | None:
        """ "Set another for seven" is a request by itself, but here it keeps the last one's day."""
        is_alike = intents_of(self.plain.steps) == intents_of(self._old)
        was_timed = self.last.is_done and all(step.at for step in self._old)
        return self.addition(words) if is_alike and was_timed else None

    def leaving(self, words: Words, against: Sequence[str]) -> Plan | None:
        """ "No, leave the lamp on" takes back only a command that would not leave it so."""
        if not all(step.ids and step.intent.rpartition(".")[2] in against for step in self._old):
            return None
        is_all = set(words) <= self.editor.wording.words["pronouns"]
        return self.undoing(self._old) if is_all and not self._old[1:] else self.exception(words)

    def exception(self, words: Words) -> Plan | None:
        if self._doubts_a_command:
            return None
        text, old = self.last.sentence.text, self._old
        plan = self._best_of(list(self.editor.removals(text, words)), words)
        for joiner in () if plan else self.editor.wording.words["except"]:
            plan = plan or self._appended([joiner, *words], may_be_text=True)
        if plan and intents_of(plan.steps) == intents_of(old):
            return self._replacing(plan)
        # Nothing is left, or the skill has no words for an exception.
        wrong = [step for step in old if self.editor.is_the_thing_of(step, words)]
        if not wrong and (named := self._best(words, Edit.INSTEAD)):
            ids = {id for step in _without(named.steps, old) for id in step.ids}
            wrong = [replace(step, ids=tuple(ids)) for step in old if ids & set(step.ids)]
        return self.undoing(wrong) if wrong and not self._was_a_question else None

    def undoing(self, steps: Sequence[Step]) -> Plan | None:
        if self._doubts_a_command:
            return None
        plan = replace(self.plain, route="grammar", reason=f"matched {UNDO}")
        return _followed_up(self.plain, plan, [Step(UNDO, replaces=tuple(steps))], None)

    def repetition(self) -> Plan | None:
        sentence = self.last.sentence
        if sentence.opening or self._doubts_a_command:  # a "yes" is never said twice
            return None
        plan = self.planned(sentence.text)
        return _followed_up(self.plain, plan, plan.steps, sentence) if plan.is_whole else None

    def ending(self, words: Words) -> Plan | None:
        if self._doubts_a_command or not (self._was_a_question or self.last.age_s <= END_WITHIN_S):
            return None
        if plan := self._best(words, Edit.ENDING):
            return self._replacing(plan)
        if self.plain.steps or words[0] not in self.editor.wording.words["prepositions"]:
            return None
        said = [*self.editor.words_of(self.last.sentence.text), *words]
        goes_on = self.planned(spliced(said, "")).completeness is Completeness.UNFINISHED
        return replace(self.plain, completeness=Completeness.UNFINISHED) if goes_on else None

    def planned(self, text: str) -> Plan:
        """As the last sentence was, so that its "it" or its answer means the same."""
        was = self.last.sentence
        if text not in self._tried:
            may_guess = was.is_a_guess and self.rest.request.may_guess
            self._tried[text] = self.rest.but(
                opening=was.opening,
                earlier=was.earlier,
                may_guess=may_guess and len(self._tried) < MOST_GUESSES,
                may_borrow=was.is_borrowed,
            )(text)
        return self._tried[text]

    @property
    def _old(self) -> tuple[Step, ...]:
        return self.last.sentence.steps

    @property
    def _was_a_question(self) -> bool:
        return all(is_query(step.intent) for step in self._old)

    @property
    def _doubts_a_command(self) -> bool:
        return "?" in self.plain.text and not self._was_a_question

    def _is_a_negation(self, said: dict[str, Any]) -> bool:
        """Only its comma, or a word of the old name, makes "no sugar" a correction."""
        words, heard = said["words"], split_words(self.plain.text)
        if "no" not in said or "," in self.plain.text or heard[1:] != list(words):
            return False
        was = self.last.sentence
        renames = was.has_free_text and words[-1] in split_words(was.text)
        return self.editor.starts_with_a_name(words) and not renames

    def _restated(self, words: Words, said: dict[str, Any]) -> Plan | None:
        """A whole request. It is a correction after "I said", or after "no" if it is alike."""
        plan = self.rest.but(may_guess=False)(spliced(words, self.plain.text))
        if not plan.is_whole or plan.only_stops:
            return None
        if self.plain.is_exact and self.plain.is_whole and not {"no", "meant"} & said.keys():
            return self.plain
        is_for_devices = all(step.ids for step in (*plan.steps, *self._old))
        is_alike = is_for_devices or intents_of(plan.steps) == intents_of(self._old)
        is_a_command = not any(is_query(step.intent) for step in plan.steps)
        whole = Sentence(
            plan.text,
            plan.steps,
            earlier=self.rest.request.earlier,
            has_free_text=plan.has_free_text,
        )
        if is_a_command and ("meant" in said or ("no" in said and is_alike)):
            return replace(self._replacing(plan), sentence=whole)
        return _followed_up(self.plain, plan, plan.steps, whole)

    def for_the_same_devices(self, command: str, words: Words) -> Plan | None:
        """After "faster", the "no, 80%" has no value to replace, and is a command of its own."""
        plain = self.plain  # "two degrees less" is like a question about the weather
        stands = plain.is_whole and (plain.is_exact or not is_query(plain.steps[0].intent))
        if stands or self._was_a_question or self._doubts_a_command or not self.last.is_done:
            return None
        text = command.format(words=spliced(words, ""))
        plan = self.rest.but(may_guess=False)(text)
        if not plan.is_whole or not all(step.ids == self._old[-1].ids != () for step in plan.steps):
            return None
        whole = Sentence(text, plan.steps, earlier=self.rest.request.earlier)
        return _followed_up(self.plain, plan, plan.steps, whole)

    def _best(self, words: Words, edit: Edit) -> Plan | None:
        return self.editor.best(self.last.sentence.text, self._old, words, edit, self.planned)

    def _best_of(self, splices: Sequence[Splice], words: Words) -> Plan | None:
        text = self.last.sentence.text
        return self.editor.best_of(splices, text, self._old, words, Edit.ENDING, self.planned)

    def _appended(self, words: Words, may_be_text: bool = False) -> Plan | None:
        end = len(self.editor.words_of(self.last.sentence.text))
        return self._best_of([Splice(end, end, words, may_be_text)], words)

    def _sentence(self, plan: Plan) -> Sentence:
        was = self.last.sentence
        return replace(was, text=plan.text, steps=plan.steps, topic=None)

    def _replacing(self, plan: Plan) -> Plan:
        gone = tuple(step for step in _without(self._old, plan.steps) if not is_query(step.intent))
        steps = _without(plan.steps, self._old) or plan.steps
        gone = tuple(old for old in gone if not any(self._builds_on(old, new) for new in steps))
        steps = tuple(replace(step, replaces=gone) for step in steps)
        return _followed_up(self.plain, plan, steps, self._sentence(plan))

    def _builds_on(self, old: Step, new: Step) -> bool:
        """To take back "lamp on" before "a bit softer" would leave nothing to dim."""
        if old.at or old.intent == new.intent or set(old.ids).isdisjoint(new.ids):
            return False
        is_set = bool(old.percent or old.colour or old.kelvin) and not self.is_relative(old)
        return self.is_relative(new) and (is_set or old.intent.endswith((".on", ".brighter")))


def _followed_up(plain: Plan, plan: Plan, steps: Sequence[Step], whole: Sentence | None) -> Plan:
    return replace(
        plan,
        text=plain.text,
        steps=tuple(steps),
        completeness=plan.completeness.or_later(Completeness.COULD_GO_ON),
        route="dialogue" if plan.route == "grammar" else plan.route,
        reason=f"{plan.reason}, as a follow-up to the turn before",
        continues=True,
        sentence=whole,
    )


def _without(steps: Sequence[Step], others: Sequence[Step]) -> tuple[Step, ...]:
    known = [meaning(step) for step in others]
    return tuple(step for step in steps if meaning(step) not in known)


def _shape(steps: Sequence[Step]) -> list[tuple[str, list[str]]]:
    """All but the values."""
    return [(step.intent, sorted(name for name, _ in step.slots)) for step in steps]
