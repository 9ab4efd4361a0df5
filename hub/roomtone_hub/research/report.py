"""The report's Markdown. A model's text is reduced to words and citations, and written out anew.

So its only links are those of the list of sources, which comes from the fetcher.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from roomtone_hub.language.language import Wording
from roomtone_hub.research.job import Source

Citable = Mapping[int, Source]

MOST_CHARACTERS = 8000  # of one text
_PARSER = MarkdownIt("commonmark").enable("table")

_ADDRESS = re.compile(
    r"(?:[a-z]{2,10}://|www\.|mailto:|xmpp:|[\w.+-]{1,64}@[\w-]+\."
    # With no scheme, an address is in lower case. "ASP.NET/Core" and "node.js/deno" are names.
    r"|(?<![\w.-])(?-i:(?:[a-z\d-]{1,63}\.){1,9}(?!js/)[a-z]{2,24}/))"
    r"(?:\S*[^\s.,;:!?)\]])?",
    re.IGNORECASE,
)
_AUTHOR_AND_YEAR = r"[A-Z][^\d]{1,60} \(?\d{4}[a-z]?\)?(?:$|[,;:])"
_YEAR = re.compile(r"\d{4}(?:[-\u2013]\d{2,4})?")
_FENCE = re.compile(r"^ *(```|~~~).*$", re.MULTILINE)  # some models put all they write in one
_MARKUP = re.compile(r"[\\`*_<>&#|~]")
_LIKE_A_LIST = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


class ReportWriter:
    def __init__(self, wording: Wording) -> None:
        self._wording, patterns = wording, wording.data["patterns"]
        self._citation = re.compile(
            r"(?i)[\[\u3010]([^\[\]\u3010\u3011]{0,80}?\d[^\[\]\u3010\u3011]{0,80})[\]\u3011]"
            rf"|\(((?:{patterns['citing']})[^()]{{0,40}})\)"
        )
        self._numbers = re.compile(rf"(?i)(?:\d+|{patterns['in_a_citation']}|[\s,;:^\u2013-])+")
        self._reference = re.compile(rf"(?i:{patterns['citing']})|^{_AUTHOR_AND_YEAR}")
        self._bibliography = re.compile(rf"(?i)\W*({patterns['bibliography']})\s*(:|$)")

    def cleaned(self, markdown: str, citable: Citable) -> str:
        """Paragraphs, bullets and small headings, which cite nothing else and link nowhere."""
        blocks: list[str] = []
        is_bibliography, is_inline, is_listing = False, False, False
        for lead, text in self._blocks(markdown[:MOST_CHARACTERS], citable):
            label = self._bibliography.match(text)
            rest = text[label.end() :].strip() if label else ""
            if self._citation.search(rest) or _ADDRESS.search(rest):
                # "Source: [1]" cites for what is above it. Only more of the same goes with it.
                cited = re.findall(r"\[\d+\]", self._line(rest, citable))
                if blocks:
                    blocks[-1] += "".join(f" {one}" for one in cited if one not in blocks[-1])
                is_listing = True
                continue
            if is_listing := is_listing and bool(self._citation.match(text)):
                continue
            if label:
                # After "Source: Made Up", the text goes on with the next paragraph.
                is_bibliography, is_inline = True, bool(rest)
            elif lead == "### " or (is_inline and not lead):
                is_bibliography = False
            line = "" if is_bibliography else self._line(text, citable)
            if any(map(str.isalpha, line)):
                blocks.append(lead + line)
        return "\n\n".join(dict.fromkeys(blocks))  # a small model repeats itself

    def one_line(self, text: str) -> str:
        """For a heading or a link's words."""
        return self._line(text, {})

    def assembled(
        self,
        topic: str,
        parts: Sequence[str],
        sections: Mapping[str, str],
        sources: Sequence[Source],
    ) -> str:
        """The `parts` that open it and the `sections`, by question, are `cleaned` already."""
        blocks = [f"# {self.one_line(topic[:1].upper() + topic[1:])}", *filter(None, parts)]
        for question, text in sections.items():
            blocks += [f"## {self.one_line(question)}", text]
        listed = []
        for number, source in enumerate(sources, start=1):
            title = self.one_line(source.title) or number
            listed.append(
                f"{number}. " + (f"[{title}]({_link(source.url)})" if source.url else f"{title}")
            )
        return (
            "\n\n".join([*blocks, f"## {self._wording.say('sources')}", "\n".join(listed)]) + "\n"
        )

    def _blocks(self, markdown: str, citable: Citable) -> Iterator[tuple[str, str]]:
        """HTML and pictures are left out. A row of a table becomes a bullet."""
        lead = ""
        cells: list[str] | None = None
        for token in _PARSER.parse(_FENCE.sub("", markdown)):
            match token.type:
                case "heading_open":
                    lead = "### "
                case "list_item_open":
                    lead = "- "
                case "tr_open":
                    cells = []
                case "tr_close":
                    yield "- ", "; ".join(cells or ())
                    cells = None
                case "inline" if cells is not None:
                    cells.append("".join(self._words(token, citable)))
                case "inline":
                    yield lead, "".join(self._words(token, citable))
                    lead = ""

    def _words(self, inline: Token, citable: Citable) -> Iterator[str]:
        target, label = None, ""
        for token in inline.children or ():
            words = " " if token.type.endswith("break") else ""
            words = token.content if token.type in ("text", "code_inline") else words
            if token.type == "link_open":
                target, label = str(token.attrs["href"]), ""
            elif token.type == "link_close":
                # "[2](address)" cites the address, whatever its number says.
                yield ("" if self._numbers.fullmatch(label) else label) + _cite(
                    target or "", citable
                )
                target = None
            elif target is None:
                yield words
            else:
                label += words

    def _line(self, text: str, citable: Citable) -> str:
        """Whatever is taken out leaves a space, so that its neighbours cannot join into more."""
        text = "".join(filter(str.isprintable, " ".join(text.split())))
        text = _ADDRESS.sub(lambda found: _cite(found[0], citable), text)
        pieces, at = [], 0
        for found in self._citation.finditer(text):
            inside = found[1] or found[2]
            is_numbers = self._numbers.fullmatch(inside) and not _YEAR.fullmatch(inside)
            if not is_numbers and not self._reference.search(inside):
                continue  # an aside, such as "[2024 prices]"
            numbers = re.findall(r"\d+", inside) if is_numbers else []
            cited = "".join(f" [{n}]" for n in dict.fromkeys(map(int, numbers)) if n in citable)
            pieces += [_escaped(text[at : found.start()]), cited, " "]
            at = found.end()
        line = " ".join("".join([*pieces, _escaped(text[at:])]).split())
        line = re.sub(r" ?\( ?\)", " ", line)
        line = re.sub(r" +([.,;:!?])(?= |$)", r"\1", line).strip()
        # "[1]: words" would define a link.
        return _LIKE_A_LIST.sub(r"\1\\\2", line).replace("]:", r"]\:")


def _link(url: str) -> str:
    return quote(url, safe="%/:?=&;@+,$!~*'[]").replace("&", r"\&")


def _cite(url: str, citable: Citable) -> str:
    numbers = (number for number, one in citable.items() if url in (one.url, one.found_at))
    return next((f" [{number}]" for number in numbers), " ")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text.translate(str.maketrans("[]", "()")))
