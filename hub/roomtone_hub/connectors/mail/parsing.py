"""What a person would read of a message: its headers, and its own words without those it quotes."""

import re
from collections.abc import Iterable
from email import policy
from email.message import Message
from email.parser import BytesHeaderParser
from typing import Any, NamedTuple

from roomtone_hub.research.page_text import PageText

LONGEST_NAME, LONGEST_SUBJECT = 60, 150  # characters
LONGEST_LINE = 400  # of those that introduce a quotation
_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "wbr"}
# These go by form, as a message may be in any language.
_FIELD = re.compile(r"\*?[^\W\d][\w -]{0,18} ?:\*? \S")  # "Von: Ann", in the head of an earlier one
_FULL_DATE = re.compile(r"\b\d{4}\b.* \d\d?:\d\d")
_RULE = re.compile(r"[-_]{2,}( ?[\w ]+ ?[-_]{2,})?")  # "-----Original Message-----"
_ATTRIBUTION = re.compile(r"(?=.*(\d:\d\d|@)).*:")  # "On 3 May at 9:15, Ann wrote:"


class Headers(NamedTuple):
    name: str
    address: str
    subject: str
    message_id: str


def headers_in(blocks: Iterable[bytes]) -> Headers:
    parsed = [BytesHeaderParser(policy=policy.default).parsebytes(one) for one in blocks]

    def header(name: str) -> Any:
        try:
            return next((one[name] for one in parsed if name in one), "")
        except Exception:  # the standard library's parser raises all kinds on a malformed one
            return ""

    sender = next(iter(getattr(header("from"), "addresses", ())), None)
    name, address = (sender.display_name, sender.addr_spec) if sender else ("", "")
    name = name.encode("utf-8", "surrogateescape").decode("utf-8", "replace")  # if it was raw
    message_id = _ID.search(header("message-id"))
    return Headers(
        _one_line(name)[:LONGEST_NAME],
        _one_line(address).lower() if "@" in address else "",
        _one_line(header("subject"))[:LONGEST_SUBJECT],
        message_id[0] if message_id else "",
    )


def text_of(raw: bytes, encoding: str, charset: str, is_html: bool) -> str:
    """Of one part, which may be cut off anywhere."""
    part = Message()
    part["Content-Transfer-Encoding"] = encoding
    if encoding == "base64" and len(letters := b"".join(raw.split())) % 4 == 1:
        raw = letters[:-1]  # it is no whole byte, and the library would decode nothing
    part.set_payload(raw.decode("ascii", "surrogateescape"))
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    try:  # a server reports a charset that was not given as ASCII
        text = content.decode("utf-8" if charset in ("", "us-ascii") else charset, "replace")
    except (LookupError, ValueError):
        text = content.decode("utf-8", "replace")
    if is_html:
        return _own_words(_MailText.of(text), "\n")
    return _own_words(text, " ")


class _MailText(PageText):
    """It writes a quotation as plain text does."""

    _quotes = 0

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        # It is not closed, as that takes quadratic time on tags that never end.
        parser.feed(html.replace("<![", "<! [") + "<br>")
        return "".join(parser.pieces)

    def is_unread(self, tag: str, attributes: dict[str, str | None]) -> bool:
        is_hidden = "hidden" in attributes or _HIDDEN.search(attributes.get("style") or "")
        return super().is_unread(tag, attributes) or (bool(is_hidden) and tag not in _VOID)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._quotes += tag == "blockquote"
        super().handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._quotes -= tag == "blockquote" and self._quotes > 0
        super().handle_endtag(tag)

    def handle_data(self, data: str) -> None:
        starts_a_line = self.pieces[-1:] == ["\n"] and data.strip()
        data = data.replace("\r", " ")
        if self._quotes and starts_a_line:
            data = f"> {data}"
        if data.strip() or self.pieces[-1:] != ["\n"]:
            super().handle_data(data)


def _own_words(text: str, line_break: str) -> str:
    """If it has none of its own, as when it is only passed on, it is what it quotes."""
    lines = [_one_line(one) for one in text.splitlines()]
    own: list[str] = []
    for at, line in enumerate(lines):
        if line == "--" or _heads_an_earlier_one(lines[at : at + 4]):
            break
        if line.startswith(">"):
            _drop_attribution(own)
        elif not _RULE.fullmatch(line[:LONGEST_LINE]):
            own.append(line)
    if not any(own):
        own = [line.lstrip("> ") for line in lines if not _RULE.fullmatch(line[:LONGEST_LINE])]
    # Plain text is wrapped near 72 columns, so only a short line ends where its writer ended it.
    joined = "".join(line + (line_break if len(line) > 50 else "\n") for line in own)
    return "\n".join(one.strip() for one in joined.splitlines() if any(map(str.isalnum, one)))


def _heads_an_earlier_one(lines: list[str]) -> bool:
    """A sender, a date and more. With no address, it must be plainer that these are no list."""
    if len(lines) < 3 or not all(map(_FIELD.match, lines[:3])):
        return False
    if "@" in lines[0]:
        return any(map(str.isdigit, lines[1]))
    return bool(_FULL_DATE.search(lines[1][:LONGEST_LINE]) and _FIELD.match("".join(lines[3:])))


def _drop_attribution(lines: list[str]) -> None:
    """It may be wrapped."""
    while lines and not lines[-1]:
        lines.pop()
    last = lines[-1][:LONGEST_LINE] if lines else ""
    if len(lines) > 1 and (lines[-2].endswith("<") or last.startswith("<") or " " not in last):
        if _ATTRIBUTION.fullmatch(f"{lines[-2][:LONGEST_LINE]} {last}"):
            del lines[-2:]
    elif _ATTRIBUTION.fullmatch(last):
        lines.pop()


def _one_line(text: str) -> str:
    """What cannot be printed is left out."""
    words = ("".join(filter(str.isprintable, word)) for word in text.replace("\ufffd", "").split())
    return " ".join(filter(None, words))
