"""People correct themselves: "turn on the kitchen, no, the bedroom lights".

It is the same edit as a follow-up makes, but of words that have not been acted on.
"""

from dataclasses import replace

from roomtone_hub.language.patterns import MatchAttempt
from roomtone_hub.understanding.edits import Edit, Editor, Words, spliced
from roomtone_hub.understanding.meanings import spans
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import CORRECTED, Completeness, Plan

MOST_CORRECTIONS = 3
MOST_WORDS = 20  # of a request that starts with "don't"


class Corrections:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._marker = editor, editor.templates.rule("correction")
        self._forbidding = editor.templates.rule("forbidding")

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if plan.is_whole or plan.continues:
            return plan
        text = request.text
        return self._rather(text, rest) or self._corrected(text, rest.but(earlier=None)) or plan

    def _rather(self, text: str, rest: Rest) -> Plan | None:
        """Of "don't turn them off, dim them", the first part only says what "them" is."""
        words, rather = self._editor.words_of(text), self._editor.wording.words["rather"]
        if "?" in text or len(words) > MOST_WORDS:
            return None
        start = next(spans(self._forbidding, MatchAttempt(words)), None)
        if not start or start.start:
            return None
        for at in range(start.stop + 2, len(words) - 1):
            is_marked = rather & {words[at], words[-1]} or f"{words[at - 1]}," in text.lower()
            if not is_marked or words[at] in self._editor.wording.words["openers"]:
                continue
            if not (unwanted := rest(spliced(words[start.stop : at], text))).is_whole:
                continue
            wanted = words[at + (words[at] in rather) : len(words) - (words[-1] in rather)]
            plan = rest.but(earlier=unwanted.steps[-1])(spliced(wanted, text))
            if plan.is_whole and not plan.has_free_text:
                ending = plan.completeness.or_later(Completeness.COULD_GO_ON)
                return replace(plan, text=text, completeness=ending, route=CORRECTED)
        return None

    def _corrected(self, text: str, rest: Rest) -> Plan | None:
        """The plan for the corrected words, if they hold a correction that makes sense."""
        editor = self._editor
        first, *repairs = self._split(editor.words_of(text))
        if not 0 < len(repairs) <= MOST_CORRECTIONS or not first or not all(repairs):
            return None
        found = rest(spliced(first, text))
        for repair in repairs:
            # Words that were not understood may hold a condition, which must not be lost.
            began = found.steps or found.completeness is Completeness.UNFINISHED
            if not began or editor.words_of(found.text)[-1] in editor.wording.words["never_before"]:
                return None
            edited = editor.best(found.text, found.steps, repair, Edit.MIDWAY, rest)
            found = edited if edited and edited.is_whole else rest(spliced(repair, text))
            found = found if found.is_whole else edited or found
        if not found.steps:
            return None
        completeness = found.completeness.or_later(Completeness.COULD_GO_ON)
        reason = f"{found.reason}, corrected to {found.text!r}"
        return replace(found, text=text, completeness=completeness, route=CORRECTED, reason=reason)

    def _split(self, words: Words) -> list[Words]:
        parts, start = [], 0
        for span in spans(self._marker, MatchAttempt(words)):
            if span.start >= start:
                parts.append(words[start : span.start])
                start = span.stop
        return [*parts, words[start:]]
