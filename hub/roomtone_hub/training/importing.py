"""Conversations from a JSON or JSONL file, in the shapes that chat tools export."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roomtone_hub.training.conversations import (
    ASSISTANT,
    SYSTEM,
    USER,
    Conversation,
    TrainingMessage,
    tidied,
)
from roomtone_hub.training.json_values import (
    END_OF_LIST,
    MOST_CHARACTERS,
    BadJson,
    JsonValues,
    too_large,
)

MOST_MIB = 256

_LISTS = ("messages", "conversations", "chat_messages")
_ROLES = {
    **dict.fromkeys(["user", "human"], USER),
    **dict.fromkeys(["assistant", "gpt", "model", "bot", "ai"], ASSISTANT),
    **dict.fromkeys(["system", "developer"], SYSTEM),
    **dict.fromkeys(["tool", "function", "function_call", "observation"], ""),  # left out
}


class BadFile(Exception):
    """Nothing was imported; the message names the place and the cure."""


def read_conversations(path: Path) -> Iterator[Conversation]:
    """Yield one at a time. One that has no question with an answer comes back empty."""
    has_any = False
    try:
        for messages in filter(None, _untidied(path)):
            yield (conversation := tidied(messages))
            has_any = has_any or bool(conversation)
    except BadJson as error:
        raise BadFile(f"{path}, {error}") from None
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise BadFile(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.") from None
    if not has_any:
        raise BadFile(f"{path} has no conversation with both a user's message and an answer.")


def _untidied(path: Path) -> Iterator[list[TrainingMessage]]:
    loose: list[TrainingMessage] = []  # a file with a message on each line is one conversation
    size = 0
    for line, value in _values(path):
        try:
            if value is END_OF_LIST:
                yield loose
                loose, size = [], 0
            elif _role_of(value) is None:
                yield from _conversations(value)
            else:
                loose += (messages := _messages([value]))
                size += len(str(messages))
        except (ValueError, RecursionError) as error:
            cure = "See docs/reference/assistant.md."
            raise BadFile(f"{path}, line {line}: {error}. {cure}") from None
        if size > MOST_CHARACTERS:
            raise BadJson(too_large(line))
    yield loose


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    if path.exists() and not path.is_file():
        raise BadFile(f"{path} is not a file. It is read twice, so save it as one first.")
    if path.stat().st_size > MOST_MIB * 2**20:
        raise BadFile(f"{path} is over {MOST_MIB} MiB. Split it.")
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.peek(4))
        yield from JsonValues(io.TextIOWrapper(file, encoding, newline=""), _LISTS)


def _conversations(value: Any) -> Iterator[list[TrainingMessage]]:
    if isinstance(value, list):
        if value and _role_of(value[0]) is not None:
            yield _messages(value)
        else:
            for item in value:
                yield from _conversations(item)
    elif isinstance(value, dict) and isinstance(value.get("mapping"), dict):
        yield _messages(_last_branch(value["mapping"], value.get("current_node")))
    elif isinstance(value, dict) and isinstance(listed := _first(value, *_LISTS), list):
        yield from _conversations(listed)
    else:
        raise ValueError('a conversation needs a list of "messages", each with a "role"')


def _last_branch(nodes: dict[str, Any], leaf: object) -> list[Any]:
    """ChatGPT keeps every edit and retry in a tree."""
    messages, key = [], str(leaf or next(reversed(nodes), ""))
    while isinstance(node := nodes.pop(key, None), dict):
        if node.get("message"):
            messages.append(node["message"])
        key = str(node.get("parent"))
    return messages[::-1]


def _messages(listed: list[Any]) -> list[TrainingMessage]:
    messages = []
    for item in listed:
        written = _role_of(item) or ""
        if (role := _ROLES.get(written.strip().lower())) is None:
            raise ValueError(f'a role is {written[:40]!r}; it must be "user" or "assistant"')
        if not {"text", "value", "content", "parts", "tool_calls"} & item.keys():
            raise ValueError('a message has no "content"')
        if role:
            messages.append(TrainingMessage(role=role, content=_words(item)))
    return messages


def _role_of(item: Any) -> str | None:
    role = _first(item, "role", "from", "sender", "author") if isinstance(item, dict) else None
    if role is None or not item.keys().isdisjoint(_LISTS):
        return None
    return str(role.get("role") if isinstance(role, dict) else role)


def _words(content: Any) -> str:
    """Of a message in parts, only the text: no pictures, tool calls or reasoning."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    if isinstance(content, dict):
        kind = _first(content, "type", "content_type") or "text"
        is_text = "text" in str(kind) or _role_of(content) is not None
        return _words(_first(content, "content", "value", "text", "parts")) if is_text else ""
    return "" if content is None else str(content)


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)
