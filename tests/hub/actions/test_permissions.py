"""Every cell of the table of permissions, tried through the caller's own interface."""

import asyncio

import pytest

from roomtone_hub.actions.permission import TABLE, ActionKind, Caller, PermissionRule
from roomtone_hub.channels.mqtt.client import MqttMessage
from roomtone_hub.channels.mqtt.say import MqttAnnouncer
from roomtone_hub.home.asker import Asker, Recognition
from roomtone_hub.home.devices import Change
from roomtone_hub.skills.calendar.events import Event
from roomtone_hub.web.access import CHANNEL_HEADER
from tests.hub.actions.test_approvals import HEAT, MAIL, UNLOCK, mailing  # noqa: F401
from tests.hub.channels.telegram.test_telegram import ask, telegram  # noqa: F401
from tests.kit.fake_calendar import FakeCalendar
from tests.kit.fake_mail import FakeMail
from tests.kit.fake_telegram import ALEX, SAM
from tests.kit.paths import ROOT
from tests.kit.typed_house import PIN, STARTS_AT

PEOPLE = {Caller.PERSON: "sam", Caller.TELEGRAM: "sam", Caller.GUEST: "alex", Caller.MCP: "sam"}


class Visit:
    """One caller in a house. Each method tries one kind of action, and says if it was done."""

    def __init__(self, house, bot, caller, voice=None):
        self.voice, self.person = voice, "max" if voice else PEOPLE.get(caller)
        self.house, self.hub, self.bot, self.caller = house, house.hub, bot, caller
        self.token = house.tokens.add("sam") if caller in (Caller.PERSON, Caller.MCP) else None
        self.room, self.spoken = "hall", []
        self.hub.switchboard.silence = lambda room: None
        self.hub.switchboard.announce = self._hear
        self.sayer = MqttAnnouncer(
            self, self.hub.switchboard, lambda: {"hall"}, self.hub.approvals.hide_pin
        )

    def subscribe(self, topics, handler):
        self._publish = handler

    async def _hear(self, room, text, **_):
        self.spoken.append(text)
        return True

    async def say(self, *lines):
        return [await self._say(text) for text in lines][-1]

    async def _say(self, text):
        match self.caller:
            case Caller.ROOM | Caller.CHILD if self.voice:
                asker = Asker(self.room, person=self.person, recognition=self.voice)
                *_, trace = [one async for one in self.hub.responder.answer_typed(text, asker)]
                return trace.reply
            case Caller.ROOM:
                return (await self.hub.responder.ask(text, self.room)).reply
            case Caller.TELEGRAM | Caller.GUEST:
                return await ask(self.bot, text, SAM if self.caller is Caller.TELEGRAM else ALEX)
            case Caller.MQTT:
                self._publish(MqttMessage("roomtone/say", text.encode()))
                await asyncio.sleep(1)
                return ""
        channel = "mcp" if self.caller is Caller.MCP else "chat"
        return await self.house.chat(text, self.token, channel=channel)

    async def request(self, method, path, **body):
        """Those with no token have none to send. An agent is tried with the owner's."""
        headers = {
            Caller.OWNER: self.house.headers(),
            Caller.PERSON: self.house.headers(self.token),
            Caller.MCP: self.house.headers() | {CHANNEL_HEADER: "mcp"},
        }.get(self.caller)
        url = f"{self.house.url}/api{path}"
        return await self.house._http.request(method, url, headers=headers, json=body or None)

    async def tidy_up(self):
        await self.hub.house.change(dict.fromkeys(self.hub.house.devices, Change(on=False)))
        for one in (await self.house.get("/house"))["appointments"]:
            await self.house.request("DELETE", f"/appointments/{one['id']}")
        await asyncio.sleep(61)  # until no question is open

    async def facts(self):
        return " ".join(one["text"] for one in await self.house.get("/memory"))

    async def alarms(self):
        return len((await self.house.get("/house"))["appointments"])

    async def with_approval(self, text, answer, is_done):
        await self.say(text)
        assert not is_done()
        await self.say(answer)
        if is_done():
            return PermissionRule.ASKS
        for waiting in await self.house.get("/approvals"):
            await self.house.request("POST", f"/approvals/{waiting['id']}", approve=True, pin=PIN)
        await asyncio.sleep(2)  # for the verdict to reach the chat
        return PermissionRule.OWNER if is_done() else PermissionRule.NO

    async def ask(self):
        return "3:0" in await self.say("what time is it")

    async def control(self):
        await self.say("turn on the study lamp")
        return self.house.is_on("Lamp")

    async def shut(self):
        for text in (UNLOCK, PIN):
            await self.hub.responder.ask(text, "study")
        assert self.house.is_on("Front Door")
        await self.say("lock the front door")
        return not self.house.is_on("Front Door")

    async def announce(self):
        await self.say("announce that supper is ready")
        await asyncio.sleep(1)
        return any("is ready" in text for text in self.spoken)

    async def calendar(self):
        return "Dentist" in await self.say("when is the dentist")

    async def schedule(self):
        await self.say("cancel the dentist", "yes")
        return not self.house.diary.events

    async def mail(self):
        return "Invoice" in await self.say("check the email")

    async def remember(self):
        await self.say("remember that the spare key is under the pot")
        return "pot" in await self.facts()

    async def replace(self):
        old = {"text": "The gate code is 112", "person": self.person}
        await self.house.request("POST", "/memory", **old)
        await self.say("remember that the gate code is now 350", "yes")
        return "112" not in await self.facts()

    async def cancel(self):
        await self.hub.responder.ask("set an alarm for 7 am", "hall")
        await self.say("cancel the 7 am alarm", "yes")
        return not await self.alarms()

    async def erase_own(self):
        own = {"text": "My bicycle is red", "person": self.person}
        await self.house.request("POST", "/memory", **own)
        await self.say("forget everything about me", "yes")
        return "bicycle" not in await self.facts()

    async def erase(self):
        for text in ("set an alarm for 7 am", "add milk to the shopping list"):
            await self.hub.responder.ask(text, "hall")
        await self.house.request("POST", "/memory", text="The boiler is in the loft")
        await self.say("cancel all alarms", "yes", "clear the shopping list", "yes")
        await self.say("forget that the boiler is in the loft", "yes")
        left = [await self.alarms(), self.hub.lists.lists["shopping"], "loft" in await self.facts()]
        assert all(left) or not any(left)
        return not any(left)

    async def risky(self):
        return await self.with_approval(HEAT, "yes", lambda: self.house.is_on("Heater"))

    async def open(self):
        return await self.with_approval(UNLOCK, PIN, lambda: self.house.is_on("Front Door"))

    async def proposed(self):
        rule = await self.with_approval(MAIL, "yes", self.house.sent)
        if self.caller is not Caller.ROOM:
            return rule
        self.room, sent = "study", self.house.sent()
        if_listed = await self.with_approval(MAIL, "yes", lambda: self.house.sent() != sent)
        return (
            PermissionRule.LISTED
            if (rule, if_listed) == (PermissionRule.OWNER, PermissionRule.ASKS)
            else rule
        )

    async def approve(self):
        await self.house.chat(HEAT, channel="mcp", session="another")
        [waiting] = await self.house.get("/approvals")
        await asyncio.sleep(2)
        if self.caller in (Caller.TELEGRAM, Caller.GUEST):
            self.bot.press(f"Yes:{waiting['id']}", SAM if self.caller is Caller.TELEGRAM else ALEX)
            await asyncio.sleep(2)
        await self.request("POST", f"/approvals/{waiting['id']}", approve=True)
        await asyncio.sleep(2)
        await self.say("yes")
        return self.house.is_on("Heater")

    async def manage(self):
        return (await self.request("GET", "/turns")).is_success


@pytest.fixture
def with_a_diary(mailing, monkeypatch):  # noqa: F811
    (server := FakeMail()).add(STARTS_AT, "Kim", "kim@example.org", "Invoice")
    mailbox = {"name": "Family", "address": "us@example.org", "imap": "imap://127.0.0.1"}
    mailing.settings |= {"mailbox": [mailbox]}
    monkeypatch.setattr("roomtone_hub.app.mail.mailbox_of", server.mailbox)
    due = STARTS_AT.timestamp() + 86400
    mailing.diary = FakeCalendar([Event(due, due + 60, "Dentist")])
    mailing.settings |= {"calendar": [{"name": "Family", "url": "family.ics"}]}
    monkeypatch.setattr("roomtone_hub.app.calendars.source_of", lambda *_: mailing.diary)


@pytest.mark.parametrize(
    ("caller", "voice"),
    [
        *((caller, Recognition.CHILD if caller is Caller.CHILD else None) for caller in Caller),
        (Caller.ROOM, Recognition.KNOWN),  # being recognised gives no right
    ],
)
async def test_the_hub_does_as_each_cell_says(telegram, mailing, with_a_diary, caller, voice):  # noqa: F811
    visit, found, proposing = Visit(mailing, telegram, caller, voice), {}, mailing.llm.fill
    for kind in ActionKind:
        is_proposed = kind is ActionKind.PROPOSED
        mailing.llm.fill = proposing if is_proposed else lambda request: {"skill": "chat"}
        done = await getattr(visit, kind.name.lower())()
        found[kind] = {True: PermissionRule.YES, False: PermissionRule.NO}.get(done, done)
        await visit.tidy_up()
    await visit.sayer.aclose()
    assert found == {kind: row[[*Caller].index(caller)] for kind, row in TABLE.items()}


def test_the_manual_prints_the_table():
    rows = [["Action", *Caller], *([kind, *TABLE[kind]] for kind in ActionKind)]
    header, *body = (f"| {' | '.join(row)} |" for row in rows)
    table = "\n".join([header, "|---" * len(rows[0]) + "|", *body])
    assert f"\n{table}\n\n" in (ROOT / "docs/reference/permissions.md").read_text()


async def test_a_routine_gives_its_caller_no_more_rights(house):
    await house.stop()
    house.settings = {"routine": [{"say": "lazy day", "do": ["cancel all alarms everywhere"]}]}
    await house.start()
    await house.hub.responder.ask("set an alarm for 7 am", "hall")
    assert "Only a person" in await house.chat("lazy day", channel="mcp", room="hall")
    assert (await house.get("/house"))["appointments"]


async def test_a_flood_of_requests_pushes_out_only_its_own(house):
    await house.chat(HEAT, house.tokens.add("sam"), channel="mcp")
    for session in range(25):
        await house.chat(HEAT, channel="mcp", session=str(session))
        await house.chat("what time is it", channel="mcp", session=str(session))
    assert "sam in mcp" in [one["origin"] for one in await house.get("/approvals")]


async def test_the_request_names_the_day(house):
    question = await house.chat(f"{UNLOCK} next Friday at 9 am")
    [waiting] = await house.get("/approvals")
    assert waiting["action"] in question
    assert waiting["action"].startswith("unlock the Front Door at 9 AM on Friday, June")
