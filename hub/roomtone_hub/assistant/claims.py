"""Small models say "I've turned off the lights" whatever they are told. Nobody must believe it.

The same words may be a draft, a translation or a story, so what was asked for decides. A reply is
never cut within a sentence, and loses words only if it answers an order to act, retells a page, or
tells of a call or a purchase that nobody asked it to write about.
"""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping

from roomtone_hub.language.language import Wording
from roomtone_hub.llm.endpoint import LlmFailed

OPENING_SENTENCES = 2

_Claims = Mapping[str, str]  # the names of patterns, by the reply that corrects each

_EVERY_SENTENCE = re.compile("")
_ERRANDS = {"cannot_call": "calling_claim", "cannot_order": "ordering_claim"}
_IN_A_REPORT = _ERRANDS | {"cannot_act": "claim", "cannot_forget": "forgetting_claim"}
_OPENING = "opening_claim"  # such as "The lamp is on.", which may truly answer a question
_ANY = _IN_A_REPORT | {_OPENING: _OPENING}
_TO_AN_ORDER = _ANY | {"did_nothing": "obeying_claim"}
_ABOUT_A_TEXT = {"cannot_call": "sending_claim"}
_QUOTATION = re.compile(r'(?<!\w)["\u201c][^"\u201d]*["\u201d]?|```.*?(?:```|$)', re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def truthful(
    clauses: AsyncIterator[str],
    request: str,
    wording: Wording,
    retells_a_page: bool = False,
    reports_states: bool = False,
) -> AsyncGenerator[str]:
    """The reply of a talker that has done nothing. A fetched page may have put words into it."""
    request, patterns = request.replace("\u2019", "'"), wording.patterns
    if patterns["wants_text"].search(request):
        return _corrected_after(
            clauses, _ANY if patterns["and_order"].search(request) else _ABOUT_A_TEXT, wording
        )
    if retells_a_page or patterns["order"].match(request):
        return _ended_at_a_claim(
            clauses, _ANY if retells_a_page else _TO_AN_ORDER, _EVERY_SENTENCE, wording
        )
    checked = _ended_at_a_claim(clauses, _ERRANDS, patterns["may_be_an_errand"], wording)
    return _corrected_after(checked, _IN_A_REPORT if reports_states else _ANY, wording)


async def _ended_at_a_claim(
    clauses: AsyncIterator[str], claims: _Claims, suspect: re.Pattern[str], wording: Wording
) -> AsyncGenerator[str]:
    """A suspect sentence is held back until it is known to be no claim. Others lose no time."""
    said, held = "", ""
    async for clause in clauses:
        held += clause
        if held.rstrip("\"')*\u201d").endswith((".", "!", "?")) or not suspect.search(held):
            if _correction(said + held, claims, wording):
                break
            yield held
            said, held = said + held, ""
    if held:
        correction = _correction(said + held, claims, wording)
        yield " " * bool(said) + correction if correction else held


async def _corrected_after(
    clauses: AsyncIterator[str], claims: _Claims, wording: Wording
) -> AsyncGenerator[str]:
    said, failure = "", None
    try:
        async for clause in clauses:
            said += clause
            yield clause
    except LlmFailed as why:
        failure = why
    if correction := _correction(said, claims, wording):
        yield "\n\n" + wording.say("to_be_clear", correction=correction)
    if failure:
        raise failure


def _correction(reply: str, claims: _Claims, wording: Wording) -> str | None:
    own_words = _QUOTATION.sub("\u2026", reply.replace("\u2019", "'").replace("*", ""))
    sentences = _SENTENCE_END.split(own_words.strip())
    for key, claim in claims.items():
        if key != _OPENING and any(map(wording.patterns[claim].search, sentences)):
            return wording.say(key)
    if _OPENING in claims and any(
        map(wording.patterns[_OPENING].match, sentences[:OPENING_SENTENCES])
    ):
        return wording.say("cannot_act")
    return None
