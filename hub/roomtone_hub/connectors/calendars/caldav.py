"""A calendar on a CalDAV server (RFC 4791), found from any address of the account (RFC 6764)."""

import asyncio
import importlib
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import tzinfo
from xml.etree import ElementTree

import httpx
from httpx import URL, codes

from roomtone_hub.connectors.calendars import reading
from roomtone_hub.skills.calendar.events import CHANGES, CalendarError, Event, Listing, Window
from roomtone_hub.support.fetching import MOST_REDIRECTS, plain
from roomtone_hub.support.words import name_key

LOGIN_CURE = "Give its password under Settings, or run `roomtone connect calendar`."
_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_XMLNS = " ".join(f'xmlns:{short}="{name}"' for short, name in _NAMES.items())
_PROPFIND = f"""<d:propfind {_XMLNS}><d:prop>
<d:resourcetype/><d:displayname/><d:current-user-principal/><d:current-user-privilege-set/>
<c:calendar-home-set/><c:supported-calendar-component-set/><d:sync-token/><s:getctag/>
</d:prop></d:propfind>"""
_ALL_EVENTS = f"""<c:calendar-query {_XMLNS}><d:prop><d:getetag/><c:calendar-data/></d:prop>
<c:filter><c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"/></c:comp-filter></c:filter>
</c:calendar-query>"""
_XML, _ICS = "application/xml; charset=utf-8", "text/calendar; charset=utf-8"
_WRITING = {f"{{DAV:}}{name}" for name in ("all", "write", "write-content")}


class Resource:
    """One `response` of a multistatus."""

    def __init__(self, base: URL, element: ElementTree.Element) -> None:
        self.url, self._element = base.join(element.findtext("d:href", "", _NAMES).strip()), element

    def all(self, path: str) -> list[ElementTree.Element]:
        return self._element.findall(f"d:propstat/d:prop/{path}", _NAMES)

    def text(self, path: str) -> str:
        return "".join(one.text or "" for one in self.all(path)[:1]).strip()

    def has_events(self) -> bool:
        kinds = [one.get("name") for one in self.all("c:supported-calendar-component-set/c:comp")]
        return bool(self.all("d:resourcetype/c:calendar")) and (not kinds or "VEVENT" in kinds)


class CalDav:
    every_s: float = 120

    def __init__(self, name: str, address: str, username: str, password: str, zone: tzinfo) -> None:
        self._name, self._address, self._zone = name, URL(address), zone
        self._login = username, password
        self._found: URL | None = None

    async def read(self, window: Window, known_version: str) -> Listing | None:
        async with self._client() as http:
            try:
                about = (await self._ask(http, "PROPFIND", await self._calendar(http), 0))[0]
            except CalendarError:
                self._found = None  # it may have moved
                raise
            version = about.text("s:getctag") or about.text("d:sync-token")
            if version and version == known_version:
                return None
            found = await self._ask(http, "REPORT", about.url, 1, _ALL_EVENTS)
        documents = await asyncio.to_thread(
            lambda: [(str(one.url), text) for one in found if (text := one.text("c:calendar-data"))]
        )
        rights = {one.tag for one in about.all("d:current-user-privilege-set/d:privilege/*")}
        allows = CHANGES if not rights or rights & _WRITING else ()
        listing = await reading.expanded(documents, window, self._zone)
        return listing._replace(version=version, allows=allows)

    async def write(self, old: Event | None, new: Event | None) -> Event | None:
        """The edit is made on what the server has now, and only while it still has that."""
        ical = await asyncio.to_thread(importlib.import_module, f"{__package__}.ical")
        async with self._client() as http:
            if old:
                current = _unchanged(await self._send(http, "GET", URL(old.address)))
                if not (tag := current.headers.get("ETag")):
                    raise CalendarError("refused")
                url, headers = current.url, {"If-Match": tag}
                body = await asyncio.to_thread(ical.edited, current.text, old, new, self._zone)
            else:
                uid, folder = str(uuid.uuid4()), str(await self._calendar(http)).rstrip("/")
                url, headers = URL(f"{folder}/{uid}.ics"), {"If-None-Match": "*"}
                body = await asyncio.to_thread(ical.added, new, uid, self._zone)
            headers["Content-Type"] = _ICS
            _unchanged(await self._send(http, "PUT" if body else "DELETE", url, headers, body))
        return new and new._replace(address=str(url))

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[httpx.AsyncClient]:
        if not self._login[1]:
            raise CalendarError("login", f"It has no password yet. {LOGIN_CURE}")
        async with reading.client(auth=self._login) as http:
            http.headers["Accept-Encoding"] = "identity"  # packing changes some servers' ETags
            yield http

    async def _calendar(self, http: httpx.AsyncClient) -> URL:
        self._found = self._found or await self._discover(http)
        return self._found

    async def _discover(self, http: httpx.AsyncClient) -> URL:
        try:
            here = (await self._ask(http, "PROPFIND", self._address, 0))[0]
        except CalendarError as error:
            if error.why not in ("refused", "unreadable"):
                raise
            well_known = self._address.join("/.well-known/caldav")
            here = (await self._ask(http, "PROPFIND", well_known, 0))[0]
        if here.has_events():
            return here.url
        if principal := here.text("d:current-user-principal/d:href"):
            here = (await self._ask(http, "PROPFIND", here.url.join(principal), 0))[0]
        home = here.url.join(here.text("c:calendar-home-set/d:href"))
        calendars = [one for one in await self._ask(http, "PROPFIND", home, 1) if one.has_events()]
        names = [plain(one.text("d:displayname"), 60) for one in calendars]
        for name, one in zip(names, calendars, strict=True):
            if name_key(name) == name_key(self._name) or len(calendars) == 1:
                return one.url
        has = ", ".join(names) or "none"
        cure = "Use one of those names, or give the calendar's own address."
        raise CalendarError("refused", f"The account has no such calendar. It has {has}. {cure}")

    async def _ask(
        self, http: httpx.AsyncClient, method: str, url: URL, depth: int, body: str = _PROPFIND
    ) -> list[Resource]:
        headers = {"Depth": str(depth), "Content-Type": _XML}
        answer = await self._send(http, method, url, headers, body.encode())
        found = await asyncio.to_thread(_resources, reading.checked(answer, LOGIN_CURE))
        if found is None or not (found or depth):
            raise CalendarError("unreadable", "No CalDAV server answers there. Check its address.")
        return found

    async def _send(
        self,
        http: httpx.AsyncClient,
        method: str,
        url: URL,
        headers: dict[str, str] | None = None,
        body: bytes | None = None,
    ) -> httpx.Response:
        """httpx would follow a redirect with a GET, and without the login."""
        for _ in range(MOST_REDIRECTS + 1):
            if not self._may_have_the_password(url):
                cure = "If that is right, give that address."
                raise CalendarError("refused", f"It points to {url.scheme}://{url.host}. {cure}")
            answer = await http.request(method, url, headers=headers, content=body)
            if not answer.has_redirect_location:
                break
            url = url.join(answer.headers["Location"])
        return answer

    def _may_have_the_password(self, url: URL) -> bool:
        """iCloud keeps each account on a sibling of caldav.icloud.com."""
        given = self._address
        if url.scheme != "https":
            return (url.scheme, url.netloc) == (given.scheme, given.netloc)
        on_icloud = all(one.host.endswith(".icloud.com") for one in (url, given))
        return on_icloud or f".{url.host}".endswith(f".{given.host}")


def _resources(answer: httpx.Response) -> list[Resource] | None:
    try:
        root = ElementTree.fromstring(answer.content)
    except ElementTree.ParseError:
        return None
    found = [Resource(answer.url, one) for one in root.findall("d:response", _NAMES)]
    return found if root.tag == "{DAV:}multistatus" else None


def _unchanged(answer: httpx.Response) -> httpx.Response:
    if answer.status_code in (codes.PRECONDITION_FAILED, codes.NOT_FOUND):
        raise CalendarError("changed")
    return reading.checked(answer, LOGIN_CURE)
