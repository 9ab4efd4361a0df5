"""Markdown as a tree that the page can draw. It holds no markup, and fetches nothing by itself.

A node is a string, or `[tag, attributes, *nodes]`.
"""

from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

Node = str | list[Any]

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LINKS = ("http://", "https://", "mailto:")
_DEEPEST = 24  # past it, only the words are kept


def as_tree(markdown: str) -> list[Node]:
    try:
        return list(_nodes(SyntaxTreeNode(_PARSER.parse(markdown)), 0))
    except RecursionError:  # emphasis can nest without end
        return [["p", {}, markdown]]


def _nodes(parent: SyntaxTreeNode, depth: int) -> Iterator[Node]:
    for node in parent.children:
        inside = _nodes(node, depth + 1)
        match node.type:
            case "text":
                yield node.content
            case "softbreak" | "hardbreak":
                yield ["br", {}]
            case "code_inline":
                yield ["code", {}, node.content]
            case "fence" | "code_block":
                yield ["pre", {}, ["code", {}, node.content]]
            case "link" | "image":
                # A picture is only linked to: fetching it would tell its host what was asked.
                address = str(node.attrs.get("href") or node.attrs.get("src") or "")
                words = list(inside) or [address]
                is_safe = address.lower().startswith(_LINKS)
                yield from [["a", {"href": address}, *words]] if is_safe else words
            case _ if node.type == "inline" or node.hidden or depth > _DEEPEST:
                yield from inside
            case "heading":
                yield ["h2" if node.tag in ("h1", "h2") else "h3", {}, *inside]
            case _:
                start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
                yield [node.tag, start, *inside]
