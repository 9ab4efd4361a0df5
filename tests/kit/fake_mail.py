"""Both servers of a mailbox, in memory."""

import asyncio

from roomtone_hub.skills.mail.mailboxes import Mailbox
from roomtone_hub.skills.mail.messages import Body, Listing, MailError, Message


class FakeMail:
    def __init__(self):
        self.bodies, self.sent, self.looks = {}, [], 0
        self.fault, self.delay_s = None, 0

    def mailbox(self, settings, config=None):
        return Mailbox(settings, self, self if settings.smtp else None)

    def add(self, at, name, address, subject, text="", is_unread=True):
        uid = len(self.bodies) + 1
        message = Message(at.timestamp(), uid, 1, name, address, subject, f"<{uid}@x>", is_unread)
        self.bodies[message] = Body(text)

    def listing(self):
        return Listing(sorted(self.bodies, reverse=True), len(self.bodies))

    async def latest(self):
        self.looks += 1
        await self._answer()
        return self.listing()

    async def body_of(self, message):
        await self._answer()
        return next(body for one, body in self.bodies.items() if one.uid == message.uid)

    async def mark_read(self, messages):
        await self._answer()
        self.bodies = {
            one._replace(is_unread=False) if one in messages else one: body
            for one, body in self.bodies.items()
        }

    async def keep_sent(self, sent):
        pass

    async def send(self, letter):
        await self._answer()
        self.sent.append(letter)
        return b""

    def close(self):
        pass

    async def _answer(self):
        await asyncio.sleep(self.delay_s)
        if self.fault:
            raise MailError(self.fault)
