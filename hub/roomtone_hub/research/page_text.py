"""A program that turns a page on its input into JSON: the title, and the text a paragraph a line.

On a thread, a parser written in Python would take the interpreter from a voice turn, and could not
be stopped. So this is a process of its own, and imports only the standard library.
"""

import json
import os
import re
import resource
import sys
from html.parser import HTMLParser

MOST_CPU_S = 5
MOST_CHARACTERS = 60_000
UNREAD = {"script", "style", "template", "noscript", "svg", "nav", "footer", "select", "button"}
INLINE = {"a", "abbr", "b", "cite", "code", "em", "i", "mark", "small", "span", "strong", "sub"}
INLINE |= {"sup", "time", "u", "wbr"}

_FOOTNOTE = re.compile(r"\[\d{1,3}\]")  # a model would copy it, and so cite the wrong page


class PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.pieces: list[str] = []
        self._inside, self._depth = "", 0  # an element whose text is not the page's

    def is_unread(self, tag: str, attributes: dict[str, str | None]) -> bool:
        return tag in UNREAD or tag == "title"

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if not self._depth and self.is_unread(tag, dict(attrs)):
            self._inside = tag
        self._depth += tag == self._inside
        self._part_at(tag)

    def handle_endtag(self, tag: str) -> None:
        self._depth -= tag == self._inside and self._depth > 0
        self._part_at(tag)

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.pieces.append(data.replace("\n", " "))
        elif self._inside == "title":
            self.title += data

    def _part_at(self, tag: str) -> None:
        if tag not in INLINE:
            self.pieces.append(" " if tag in ("td", "th") else "\n")


def read_page(text: str, is_html: bool) -> tuple[str, str]:
    title = ""
    if is_html:
        parser = PageText()
        parser.feed(text.replace("<![", "<! ["))  # a comment, as in a browser; HTMLParser may fail
        parser.close()
        title, text = parser.title, "".join(parser.pieces)
    lines = (" ".join(line.split()) for line in _FOOTNOTE.sub("", text).splitlines())
    return title[:1000], "\n".join(filter(None, lines))[:MOST_CHARACTERS]


def main(kind: str, encoding: str) -> None:
    os.nice(10)
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
    page = sys.stdin.buffer.read().decode(encoding, "replace")
    json.dump(read_page(page, kind == "html"), sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
