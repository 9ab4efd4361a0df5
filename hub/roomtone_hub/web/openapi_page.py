"""An OpenAPI schema as one page to read. It has no script, and only the hub's own style sheet."""

import json
import re
from collections.abc import Iterator
from html import escape
from typing import Any

Json = dict[str, Any]

_LIMITS = ("format", "minimum", "maximum", "minLength", "maxLength", "maxItems", "default")


def render_page(schema: Json) -> str:
    title = escape(schema["info"]["title"])
    routes = [
        (f"{method.upper()} {path}", operation)
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    contents = "".join(
        f'<a href="#{escape(operation["operationId"])}">{escape(name)}</a>'
        for name, operation in routes
    )
    models = sorted(schema["components"]["schemas"].items())
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{title}</title><link rel="icon" href="data:,">',
        '<link rel="stylesheet" href="/static/api.css">',
        f"<nav>{contents}</nav><main><h1>{title}</h1>{_prose(schema['info']['description'])}",
        *(part for route in routes for part in _route(*route)),
        "<h2>Objects</h2>",
        *(part for model in models for part in _model(*model)),
        "</main></html>",
    ]
    return "\n".join(parts)


def _route(name: str, operation: Json) -> Iterator[str]:
    yield f'<section id="{escape(operation["operationId"])}"><h3><code>{escape(name)}</code></h3>'
    yield _prose(operation.get("description") or operation["summary"])
    tokens = " or ".join(name for choice in operation["security"] for name in choice)
    rows = [("token", tokens, "")]
    for one in operation.get("parameters", ()):
        label = _label(one["name"], one["required"])
        rows.append((label, _type(one["schema"]), f"In the {one['in']}. {_notes(one['schema'])}"))
    if body := operation.get("requestBody"):
        rows.append(("body", _content(body), ""))
    for code, response in operation["responses"].items():
        rows.append((code, _content(response), escape(response["description"])))
    yield _table(rows) + "</section>"


def _model(name: str, model: Json) -> Iterator[str]:
    yield f'<section id="{escape(name)}"><h3>{escape(name)}</h3>'
    required = model.get("required", ())
    rows = [
        (_label(field, field in required), _type(shape), _notes(shape))
        for field, shape in model.get("properties", {}).items()
    ]
    yield (_table(rows) if rows else f"<p>{_type(model)}</p>") + "</section>"


def _content(part: Json) -> str:
    kinds = part.get("content", {}).items()
    return "<br>".join(
        _type(one.get("schema", {})) + f" as {escape(kind)}" * (kind != "application/json")
        for kind, one in kinds
    )


def _type(shape: Json) -> str:
    if name := escape(shape.get("$ref", "").rpartition("/")[2]):
        return f'<a href="#{name}">{name}</a>'
    if choices := shape.get("anyOf") or shape.get("oneOf"):
        return " or ".join(map(_type, choices))
    if values := [shape["const"]] if "const" in shape else shape.get("enum"):
        return " or ".join(f"<code>{escape(json.dumps(value))}</code>" for value in values)
    if fields := shape.get("properties"):
        listed = ", ".join(f"{escape(field)}: {_type(one)}" for field, one in fields.items())
        return f"{{{listed}}}"
    if "items" in shape:
        return f"list of {_type(shape['items'])}"
    if isinstance(values := shape.get("additionalProperties"), dict):
        return f"map of {_type(values)}"
    return escape(shape.get("type", "anything"))


def _notes(shape: Json) -> str:
    shapes = [shape, *shape.get("anyOf", ())]
    limits = [f"{key} {json.dumps(one[key])}" for one in shapes for key in _LIMITS if key in one]
    return escape(f"{shape.get('description', '')} {', '.join(limits)}".strip())


def _label(name: str, is_required: bool) -> str:
    return f"<code>{escape(name)}</code>" + " <small>optional</small>" * (not is_required)


def _table(rows: list[tuple[str, str, str]]) -> str:
    lines = (f'<tr><th scope="row">{head}<td>{kind}<td>{notes}' for head, kind, notes in rows)
    return f"<table>{''.join(lines)}</table>"


def _prose(text: str) -> str:
    marked = re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))
    return "".join(f"<p>{paragraph}</p>" for paragraph in marked.split("\n\n"))
