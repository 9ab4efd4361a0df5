"""A conversation in the chat format, and those that the hub's own turns make up."""

import json
import re
import sqlite3
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple, TypedDict
from unicodedata import normalize

from roomtone_hub.home import asker
from roomtone_hub.store.traces import Origin, TurnOutcome
from roomtone_hub.understanding.plan import CHAT

SYSTEM, USER, ASSISTANT = "system", "user", "assistant"
ENDS_AFTER = timedelta(minutes=5)
CHATS = (asker.CHAT, asker.MCP, *asker.IN_TELEGRAM)

UNRECORDED = Origin(given=None)
_REASONING = re.compile(r"\A<think>.*?</think>\s*", re.DOTALL)


class TrainingMessage(TypedDict):
    role: str
    content: str


Conversation = list[TrainingMessage]


class Owned(NamedTuple):
    conversation: Conversation
    origin: Origin = UNRECORDED


def tidied(messages: Iterable[TrainingMessage]) -> Conversation:
    """Trainers want the user and the assistant in turn, the user first and the assistant last."""
    system: Conversation = []
    turns: list[tuple[str, list[str]]] = []  # each a role, and its messages in a row
    for message in messages:
        role, content = message["role"], normalize("NFC", message["content"]).strip()
        content = content.replace("\r\n", "\n").encode(errors="replace").decode()
        content = _REASONING.sub("", content) if role == ASSISTANT else content
        if not content or (role == ASSISTANT and not turns):
            continue
        if role == SYSTEM:
            system = system or ([] if turns else [TrainingMessage(role=role, content=content)])
        elif turns and turns[-1][0] == role:
            turns[-1][1].append(content)
        else:
            turns.append((role, [content]))
    talk = [TrainingMessage(role=role, content="\n\n".join(parts)) for role, parts in turns]
    answered = talk[: len(talk) // 2 * 2]
    return system + answered if answered else []


def text_of(conversation: Conversation, role: str | None = None) -> str:
    return "\n".join(one["content"] for one in conversation if role in (None, one["role"]))


def stored(sqlite: sqlite3.Connection, now: datetime) -> list[Owned]:
    """Return the talks with the assistant that are over. House commands teach a model nothing."""
    talks: list[Owned] = []
    latest: dict[tuple[str, ...], tuple[int, datetime]] = {}  # by room and speaker
    query = "SELECT * FROM turns WHERE text != '' AND reply != '' AND outcome IN (?, ?) ORDER BY id"
    for turn in sqlite.execute(query, [TurnOutcome.DONE, TurnOutcome.ASKED]):
        if json.loads(turn["steps"]) != [{"intent": CHAT}]:  # nor a picture, which is not kept
            continue
        at = datetime.fromisoformat(turn["started_at"])
        index, last_at = latest.get(
            place := (turn["room"], turn["person"], turn["claimed"]), (-1, at)
        )
        # A turn does not record which chat it was in, and two people's must not be joined.
        in_a_room = turn["source"] not in CHATS
        if index < 0 or at - last_at > ENDS_AFTER or not in_a_room:
            index = len(talks)
            talks.append(Owned([], Origin()))
        talk, origin = talks[index]
        drew_on = [*origin.drew_on, *json.loads(turn["drew_on"])]
        given = None
        if origin.given is not None and turn["given"]:
            given = [*origin.given, *json.loads(turn["given"])]
        talks[index] = Owned(talk, Origin(turn["person"], drew_on, given, turn["claimed"]))
        talk.append(TrainingMessage(role=USER, content=turn["text"]))
        talk.append(TrainingMessage(role=ASSISTANT, content=turn["reply"]))
        if in_a_room:
            latest[place] = (index, at)
    going_on = {index for index, last_at in latest.values() if now - last_at <= ENDS_AFTER}
    return [talk for index, talk in enumerate(talks) if index not in going_on]
