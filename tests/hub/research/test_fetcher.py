"""Nothing leaves the machine: the resolver and the transport are fakes, or the site is ours."""

import asyncio
import gzip
import ssl
from ipaddress import ip_network

import httpx
import pytest

from benchmarks.scripted_web import Answer, redirect
from roomtone_hub.config.https import Https
from roomtone_hub.research.fetcher import Fetcher, NotFetched
from roomtone_hub.support.fetching import MOST_BYTES
from roomtone_hub.web.https import tls_for

PUBLIC, PUBLIC_6 = "93.184.215.14", "2606:2800:21f::1"
LOOPBACK = [ip_network("127.0.0.1")]


def faked(names, locations=None):
    """A name gives its answers one after another. Return the fetcher, and what it sent."""
    sent = []

    async def resolve(host):
        return names[host].pop(0).split() if host in names else [host]

    def answer(request):
        sent.append(request)
        if to := (locations or {}).get(request.url.path):
            return httpx.Response(302, headers={"Location": to})
        return httpx.Response(
            200, headers={"Content-Type": "text/plain"}, stream=httpx.ByteStream(b"Hello")
        )

    at_home = [ip_network("2a02:1:2:3::/64")]
    return Fetcher((), resolve, lambda: httpx.MockTransport(answer), lambda: at_home), sent


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.1"),
        *("169.254.7.7", "100.64.0.1", "224.0.0.251", "255.255.255.255", f"{PUBLIC} 10.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::1", "2a02:1:2:3::77"),
    ],
)
async def test_a_private_address_is_refused_at_once_and_after_a_redirect(address):
    fetcher, sent = faked({"inside.test": [address] * 2}, {"/go": "https://inside.test/"})
    for url in ("http://inside.test/", f"http://{PUBLIC}/go"):
        with pytest.raises(NotFetched, match="private"):
            await fetcher.fetch(url)
    assert [str(request.url) for request in sent] == [f"http://{PUBLIC}/go"]


@pytest.mark.parametrize(
    "to",
    [
        "file:///a",
        "ftp://a.test/",
        "http://me:pw@a.test/",
        "http://a.test:99999",
        "http://[",
        "/go",
    ],
)
async def test_a_redirect_to_no_plain_page_is_refused(to):
    fetcher, sent = faked({}, {"/go": to})
    with pytest.raises(NotFetched):
        await fetcher.fetch(f"http://{PUBLIC}/go")
    assert {str(request.url) for request in sent} == {f"http://{PUBLIC}/go"}


@pytest.mark.parametrize("address", [PUBLIC, PUBLIC_6])
async def test_it_connects_to_the_address_that_it_checked(address):
    fetcher, sent = faked({"fickle.test": [address, "127.0.0.1"]})
    page = await fetcher.fetch("https://fickle.test:8443/a?b=1#c")
    assert (page.url, page.text) == ("https://fickle.test:8443/a?b=1", "Hello")
    assert [(one.url.host, one.headers["Host"]) for one in sent] == [(address, "fickle.test:8443")]


@pytest.mark.real_time
async def test_the_certificate_must_be_for_the_name(tmp_path):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 X\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nHi")
        writer.close()

    async def resolve(_):
        return ["127.0.0.1"]

    tls = tls_for(Https(), tmp_path, {"right.test", "127.0.0.1"})
    trusting = ssl.create_default_context(cafile=next(tmp_path.glob("*cert*")))
    fetcher = Fetcher(LOOPBACK, resolve, lambda: httpx.AsyncHTTPTransport(verify=trusting))
    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls) as server:
        port = server.sockets[0].getsockname()[1]
        assert (await fetcher.fetch(f"https://right.test:{port}")).text == "Hi"
        with pytest.raises(NotFetched, match="reached"):
            await fetcher.fetch(f"https://wrong.test:{port}")


async def test_our_own_site_is_refused_by_default_however_it_is_spelled(web):
    for host in ("127.0.0.1", "localhost", "2130706433", "0x7f.1"):
        with pytest.raises(NotFetched, match="private"):
            await Fetcher().fetch(f"{web.url.replace('127.0.0.1', host)}/a/first")
    assert not web.log


ZIPPED = {"Content-Type": "text/html", "Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (Answer(b"a" * (MOST_BYTES + 1), hangs=True), "too large"),
        (Answer(gzip.compress(b"a" * 5 * MOST_BYTES), headers=ZIPPED), "too large"),
        (Answer(b"not zipped", headers=ZIPPED), "read"),
        (Answer(b"<p>And then", hangs=True), "in time"),
        (Answer(b"%PDF", headers={"Content-Type": "application/pdf"}), "not a page"),
        (Answer(b"a", headers={"Content-Type": "text/html; charset=base64"}), "read"),
        (Answer(b"<script>all()</script>"), "no text"),
        (Answer(status=403), "error 403"),
        (redirect("/page"), "too often"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_page_that_cannot_be_used_says_why(web, answer, why):
    web.pages["/page"] = answer
    with pytest.raises(NotFetched, match=why):
        await Fetcher(LOOPBACK).fetch(f"{web.url}/page")


async def test_a_page_becomes_its_words(web):
    html = """<title>Caf\xe9 &amp; tea</title><nav><nav>Home</nav>Shop</nav><style>p {}</style>
        <svg><title>Logo</title></svg><h1>Tea</h1><p>It is <b>gre</b>en<sup>[12]</sup>,
        or black.<table><tr><td>Cup<td>2 g<tr><td>Pot<td>9 g</table>"""
    headers = ZIPPED | {"Content-Type": "Text/HTML; charset=ISO-8859-1"}
    web.pages["/tea"] = Answer(gzip.compress(html.encode("latin-1")), headers=headers)
    page = await Fetcher(LOOPBACK).fetch(f"{web.url}/tea")
    assert page.title == "Caf\xe9 & tea"
    assert page.text == "Tea\nIt is green, or black.\nCup 2 g\nPot 9 g"
