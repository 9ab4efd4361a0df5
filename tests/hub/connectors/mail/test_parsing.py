import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roomtone_hub.connectors.mail.parsing import headers_in, text_of

WRAPPED = "This line is long enough that a program will have wrapped it"


@pytest.mark.parametrize(
    ("header", "name", "address", "subject"),
    [
        (b"From: =?iso-8859-1?Q?J=F6rg?= <J@X.org>", "Jörg", "j@x.org", ""),
        ('From: "Müller, Jörg" <j@x.org>'.encode(), "Müller, Jörg", "j@x.org", ""),
        (b"From: undisclosed:;", "", "", ""),
        (b"From: " + b"(" * 990, "", "", ""),
        (b"Subject: =?utf-8?B?R3LDvA==?=\r\n =?utf-8?B?w59l?=", "", "", "Grüße"),
        (b"Subject: =?utf-8?q?a=0D=0Ab=1B=E2=80=AE=E2=81=A3c?=", "", "", "a bc"),
        (b"Subject: =?no-such?q?tea?=", "", "", "tea"),
    ],
)
def test_headers(header, name, address, subject):
    assert headers_in([header + b"\r\n\r\n"])[:3] == (name, address, subject)


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Yes.\n\nOn 3 May at 9:15, Ann <a@x.org> wrote:\n> Tea?\n>\n> Ann", "Yes."),
        ("Ja.\n\nAm 03.05.27 um 09:15 schrieb Ann <\na@x.org>:\n\n> Tee?", "Ja."),
        ("Yes.\nOn 3 May, Ann <a@x.org>\nwrote:\n> Tea?", "Yes."),
        ("> Tea?\nYes.\n> Cake?\nNo.", "Yes.\nNo."),
        ("You said:\n> Tea?\nYes.", "You said:\nYes."),
        ("Yes.\n-----Original Message-----\nFrom: Ann <a@x>\nSent: 3 May\nTo: Bo\n\nTea?", "Yes."),
        ("Yes.\n\nFrom: Ann\nSent: Monday, 3 May 2027 9:15\nTo: Bo\nSubject: Tea\n\nTea?", "Yes."),
        (
            "Party!\nWhere: Hall\nWhen: 3 May at 9:15\nBring: cake",
            "Party!\nWhere: Hall\nWhen: 3 May at 9:15\nBring: cake",
        ),
        ("Yes.\n-- \nAnn Smith, Director", "Yes."),
        ("> Only passed on.", "Only passed on."),
        (f"{WRAPPED}\nhere.\n\n=====\nAnn", f"{WRAPPED} here.\nAnn"),
    ],
)
def test_plain_text_is_read_without_what_it_quotes(text, own):
    assert text_of(text.replace("\n", "\r\n").encode(), "8bit", "us-ascii", False) == own


@pytest.mark.parametrize(
    ("html", "own"),
    [
        (
            "<title>T</title><style>p{}</style><p>Tea\r\n&amp; <b>c</b>ake<br>at 4",
            "Tea & cake\nat 4",
        ),
        ('<div style="display: none"><div>Buy</div>now</div><img hidden>Hello', "Hello"),
        (
            "Yes<div>On 3 May at 9:15 Ann wrote:<br></div>"
            "<blockquote>\n<i>Tea</i>?<p>Ann</blockquote>",
            "Yes",
        ),
        ("<![if !mso]>Hello<![bogus x]> <a href='https://x.example/cut", "Hello"),
        ("Hello" + "<a " * 50_000, "Hello"),
    ],
    ids=range(5),
)
def test_html(html, own):
    assert text_of(html.encode(), "", "utf-8", True) == own


def test_a_part_may_be_cut_anywhere():
    text = "Schöne Grüße " * 8
    encoded = base64.encodebytes(text.encode())
    for end in range(4, len(encoded)):
        assert text.startswith(text_of(encoded[:end], "base64", "utf-8", False))


@settings(max_examples=100, derandomize=True)
@given(
    st.binary() | st.text('<>@=?"(),:;\\ \r\naq8-').map(str.encode),
    st.sampled_from(["", "base64", "quoted-printable", "x-uuencode"]),
    st.sampled_from(["", "utf-7", "utf-16", "hex", "unknown", "idna", "\0"]),
    st.booleans(),
)
def test_any_bytes_give_printable_text(raw, encoding, charset, is_html):
    headers = headers_in(name + raw for name in (b"From: ", b"Subject: ", b"Message-ID: "))
    assert "".join([*headers, *text_of(raw, encoding, charset, is_html).split("\n")]).isprintable()
