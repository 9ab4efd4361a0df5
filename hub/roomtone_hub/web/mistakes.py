"""What is wrong with a request, in words that the page can show to a person."""

from collections.abc import Mapping, Sequence
from typing import Any

_PLAIN = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "string_too_long": "must have at most {max_length} characters",
    "too_long": "must have at most {max_length} items",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "greater_than": "must be over {gt}",
    "less_than": "must be less than {lt}",
    **dict.fromkeys(("int_type", "int_from_float", "int_parsing"), "must be a whole number"),
    **dict.fromkeys(("date_parsing", "date_from_datetime_parsing"), "must be like 2030-12-31"),
    "time_parsing": "must be like 07:30",
}


def in_plain_words(mistakes: Sequence[Mapping[str, Any]]) -> str:
    """Each begins with its field's path."""
    return "; ".join(f"{_path(one)}: {_cure(one)}" for one in mistakes)


def _path(mistake: Mapping[str, Any]) -> str:
    return ".".join(key for key in mistake["loc"][1:] if isinstance(key, str)) or "body"


def _cure(mistake: Mapping[str, Any]) -> str:
    kind, limits = mistake["type"], mistake.get("ctx", {})
    if limits.get("min_length") == 1:
        return "must not be empty"
    if kind in _PLAIN:
        return _PLAIN[kind].format_map(limits)
    return str(mistake["msg"]).removeprefix("Value error, ").replace("Input should", "must")
