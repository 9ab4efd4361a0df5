"""What the talker is shown. It all fits the 4,096 tokens that Ollama gives a model by default."""

import re
from collections.abc import Sequence
from datetime import datetime

from roomtone_hub.assistant.personas import Persona
from roomtone_hub.assistant.sessions import Exchange, Session
from roomtone_hub.language.language import Wording
from roomtone_hub.llm.llm import Message

MOST_RECENT = 10
MOST_HISTORY_CHARACTERS = 5000
MOST_DATA_CHARACTERS = 4000
MOST_REPLY_CHARACTERS = 4000
CUT_OFF = "…"

# Its own closing tag, or a chat template's marks, would let a page speak as someone else.
_WAY_OUT = re.compile(r"<(?=\s*/?\s*(?:data|notes)\b|\||/?(?:start|end)_of_turn)", re.IGNORECASE)


def as_data(text: str) -> str:
    return f"<data>\n{_WAY_OUT.sub('(', text[:MOST_DATA_CHARACTERS])}\n</data>"


def with_picture(text: str, description: str, wording: Wording) -> str:
    if not description:
        return text
    text = text or wording.phrase("about_the_picture")
    return wording.phrase("picture", text=text, description=as_data(description))


def language_orders(wording: Wording) -> list[str]:
    """The prompts are English, so English needs none."""
    name = wording.data.get("language_names", {}).get(wording.code)
    return [wording.phrase("in_language", language=name)] if name else []


def standing_orders(persona: Persona, wording: Wording) -> str:
    lines = [wording.phrase("talker"), *language_orders(wording)]
    if persona.manner:
        lines.append(wording.phrase("manner", manner=persona.manner))
    if persona.vocabulary and persona.speaks(wording.code):
        lines.append(wording.phrase("vocabulary", words=", ".join(persona.vocabulary)))
    return "\n".join(lines)


def talker_messages(
    text: str,
    session: Session,
    persona: Persona,
    now: datetime,
    notes: Sequence[str],
    wording: Wording,
) -> list[Message]:
    """What changes with each turn goes last, so a server can keep its reading of all before it.

    It joins the user's words, as some chat templates take one system message and then strict turns.
    """
    room, summary = session.asker.room, session.summary
    lines = [
        standing_orders(persona, wording),
        "" if session.asker.is_in_a_room else wording.phrase("as_asked"),  # a room has one voice
        room and wording.phrase("room", room=room),
        summary and wording.phrase("summary", summary=as_data(summary)),
    ]
    messages: list[Message] = [{"role": "system", "content": "\n".join(filter(None, lines))}]
    for one in fitting(session.recent):
        messages.append({"role": "user", "content": with_picture(one.said, one.picture, wording)})
        messages.append(
            {"role": "assistant", "content": one.reply[:MOST_REPLY_CHARACTERS] or CUT_OFF}
        )
    fresh = _WAY_OUT.sub("(", "\n".join(filter(None, [wording.phrase("now", now=now), *notes])))
    return [*messages, {"role": "user", "content": f"<notes>\n{fresh}\n</notes>\n\n{text}"}]


def summary_messages(
    summary: str, exchanges: Sequence[Exchange], wording: Wording
) -> list[Message]:
    lines = [
        wording.phrase("exchange", said=f"{one.said} {one.picture}".strip(), reply=one.reply)
        for one in exchanges
    ]
    talk = "\n".join(lines)[-2 * MOST_HISTORY_CHARACTERS :]
    return [
        {"role": "system", "content": wording.phrase("summarise")},
        {"role": "user", "content": f"{summary}\n{talk}".strip()},
    ]


def fitting(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The latest, and as many before it as there is room for."""
    kept: list[Exchange] = []
    size = 0
    for one in reversed(exchanges[-MOST_RECENT:]):
        size += len(one.said) + len(one.picture) + len(one.reply)
        if kept and size > MOST_HISTORY_CHARACTERS:
            break
        kept.insert(0, one)
    return kept
