"""What a tool returned, as text to say or to answer from."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from roomtone_hub.actions.skill import MOST_RESULT_CHARACTERS

if TYPE_CHECKING:
    from mcp.types import CallToolResult

WHOLE = "result"  # in an owner's reply, unless the result has a field of that name
_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")


def text_of(result: "CallToolResult", reply: str | None = None) -> str:
    """Pictures and sounds are left out. A `reply` that names a field it lacks is passed over."""
    parts = (getattr(one, "resource", one) for one in result.content)
    text = "\n".join(one.text for one in parts if hasattr(one, "text"))[:MOST_RESULT_CHARACTERS]
    data, written = result.structured_content, None
    with suppress(ValueError, RecursionError):
        written = json.loads(text)
    is_json = isinstance(written, dict | list)
    fields = dict(_fields(written if is_json else data or {}))
    if is_json or not text:
        text = "\n".join(f"{_spoken(path)}: {value}".lstrip(": ") for path, value in fields.items())
    known = {WHOLE: text} | fields
    if reply and known.keys() >= set(_PLACEHOLDER.findall(reply)):
        text = _PLACEHOLDER.sub(lambda name: known[name[1]], reply)
    return text[:MOST_RESULT_CHARACTERS]


def _fields(data: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """By paths such as "target.time" and "files.0"."""
    if isinstance(data, dict | list):
        for key, one in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _fields(one, f"{path}.{key}" if path else str(key))
    elif data is not None:
        yield path, str(data)


def _spoken(path: str) -> str:
    return " ".join(word for word in re.split(r"[._]", path) if not word.isdecimal())
