"""A tool's input schema, with nothing in it that a server could give orders with."""

from collections.abc import Collection, Mapping
from typing import Any

# Not "pattern", as someone else's regular expression could hold up the hub. The server checks it.
_LIMITS = {"type", "required", "minimum", "maximum", "minLength", "maxLength"}
_LIMITS |= {"minItems", "maxItems", "format", "enum", "const", "$ref"}
_NESTED = {"items", "additionalProperties", "anyOf", "oneOf", "allOf"}
_BY_NAME = {"properties", "$defs", "definitions"}
MOST_WORDS = 3  # of a name or a choice
MOST_CHARACTERS = 64


def without_prose(schema: Any) -> Any:
    """Only its shape is left: no description, title, example or default, and no outside link."""
    if isinstance(schema, list):
        return [without_prose(one) for one in schema]
    if not isinstance(schema, dict):
        return schema is not False
    kept = {}
    for key, value in schema.items():
        if key in _NESTED:
            kept[key] = without_prose(value)
        elif key in _BY_NAME and isinstance(value, dict):
            kept[key] = {name: without_prose(one) for name, one in value.items() if _is_brief(name)}
        elif key in _LIMITS and _is_brief(value) and (key != "$ref" or str(value)[:1] == "#"):
            kept[key] = value
    return kept


def free_arguments(offered: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The schema of all but the arguments of those `names`, which the owner has fixed."""
    schema = without_prose(offered)
    properties = {key: one for key, one in schema.get("properties", {}).items() if key not in names}
    needed = schema.get("required")
    required = [key for key in properties if isinstance(needed, list) and key in needed]
    shape = {"type": "object", "properties": properties, "required": required}
    return {"additionalProperties": False, **schema, **shape}


def _is_brief(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_brief, value))
    return len(text := str(value)) <= MOST_CHARACTERS and len(text.split()) <= MOST_WORDS
