"""The profile and the daily log, for reading. Both are made on demand, so no copy goes stale."""

import re
from collections.abc import Sequence
from datetime import date

from roomtone_hub.memory.facts import Fact
from roomtone_hub.store.traces import Trace, TurnOutcome

_MARKUP = re.compile(r"[\\`*_\[\]<>&~|#$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def profile(facts: Sequence[Fact]) -> str:
    lines = ["# Memory"]
    for person in sorted({fact.person or "" for fact in facts}):
        lines += ["", f"## {_owner(person)}", ""]
        lines += [
            f"- {_text(fact.text)} ({fact.updated_at:%Y-%m-%d})"
            for fact in reversed(facts)
            if (fact.person or "") == person
        ]
    return "\n".join(lines if facts else [*lines, "", "Nothing is remembered."]) + "\n"


def daily_log(day: date, turns: Sequence[Trace], learnt: Sequence[Fact]) -> str:
    lines = [f"# {day:%A} {day.day} {day:%B %Y}"]
    if learnt:
        lines += ["", "## Remembered", ""]
        lines += [f"- {_owner(fact.person)}: {_text(fact.text)}" for fact in learnt]
    if heard := [turn for turn in turns if turn.outcome is not TurnOutcome.IGNORED]:
        lines += ["", "## Turns", "", *map(_entry, heard)]
    return "\n".join(lines if learnt or heard else [*lines, "", "Nothing is kept."]) + "\n"


def _entry(turn: Trace) -> str:
    intents = ", ".join(step["intent"] for step in turn.steps) or "nothing"
    words = _text(turn.text) or f"*{_text(intents)}; the words are not kept*"
    outcome = (
        "" if turn.outcome in (TurnOutcome.DONE, TurnOutcome.ASKED) else f" *({turn.outcome})*"
    )
    reply = f"\n  - {_text(turn.reply)}" if turn.reply else ""
    return (
        f"- **{turn.started_at:%H:%M}, {_text(turn.room or turn.source)}:** {words}{outcome}{reply}"
    )


def _owner(person: str | None) -> str:
    return _text(person.title()) if person else "Household"


def _text(words: str) -> str:
    """On one line, and with nothing that Markdown, HTML or a terminal would act on."""
    line = "".join(filter(str.isprintable, " ".join(words.split())))
    return _MARKUP.sub(r"\\\g<0>", line)
