"""Approvals by button. A button names one request, and works in a chat that it was sent to."""

import asyncio
from contextlib import suppress
from functools import partial

from roomtone_hub.actions.pending import ApprovalRequest
from roomtone_hub.actions.permission import ActionKind, allows
from roomtone_hub.channels.telegram.outgoing import Outgoing
from roomtone_hub.channels.telegram.updates import Press
from roomtone_hub.home.asker import IN_TELEGRAM, Asker
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.responder import Responder

YES, NO = "Yes", "No"  # as a button's data


class Buttons:
    def __init__(self, responder: Responder, outgoing: Outgoing, tasks: Tasks) -> None:
        self._responder, self._outgoing, self._tasks = responder, outgoing, tasks
        self._pending = responder.approvals.pending
        self._offered: set[tuple[int, str]] = set()  # chats, each with a request's id
        self._pending.listeners.append(self._pass_on)
        responder.after_verdict.append(self._tell_verdict)

    async def ask(self, chat: int, asker: Asker, question: str, request: ApprovalRequest) -> None:
        """A door has no "yes": it takes the PIN."""
        self._offered = {one for one in self._offered if self._pending.with_id(one[1])}
        self._offered.add((chat, request.id))
        labels = [NO] if request.needs_pin else [YES, NO]
        row = [
            {"text": self._say(asker, label.lower()), "callback_data": f"{label}:{request.id}"}
            for label in labels
        ]
        text = f"{question}\n{request.arguments}"
        await self._outgoing.send(chat, text, reply_markup={"inline_keyboard": [row]})

    def take(self, press: Press) -> None:
        self._tasks.start(self._pressed(press))

    def _say(self, asker: Asker, key: str, **values: object) -> str:
        return self._responder.of(asker).language.wording_of(__file__).say(key, **values)

    def _pass_on(self, request: ApprovalRequest) -> None:
        self._tasks.start(self._ask_everyone(request))

    def _tell_verdict(self, asker: Asker, verdict: str) -> None:
        if asker.channel in IN_TELEGRAM and asker.session:
            self._tasks.start(self._outgoing.send(int(asker.session), verdict))

    async def _ask_everyone(self, request: ApprovalRequest) -> None:
        key = "ask_for_pin" if request.needs_pin else "ask"
        say = partial(self._say, key=key, origin=request.origin, action=request.action)
        chats = (await self._outgoing.settings()).trusted()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(request.closes):
                await asyncio.gather(
                    *(self.ask(chat.id, chat.asker, say(chat.asker), request) for chat in chats)
                )

    async def _pressed(self, press: Press) -> None:
        label, _, id_ = press.data.partition(":")
        chat = (await self._outgoing.settings()).chat(press.message.chat.id)
        if not chat:
            return
        request, trace = self._pending.with_id(id_), None
        is_offered = allows(chat.asker, ActionKind.APPROVE) and (chat.id, id_) in self._offered
        self._tasks.start(self._take_buttons_away(press))
        if request and is_offered and (label == NO or (label == YES and not request.needs_pin)):
            trace = await self._responder.answer_approval(id_, chat.asker, approve=label == YES)
        await self._outgoing.send(
            chat.id,
            (trace.reply or self._say(chat.asker, "done"))
            if trace
            else self._say(chat.asker, "gone"),
        )

    async def _take_buttons_away(self, press: Press) -> None:
        await self._outgoing.try_once("answerCallbackQuery", callback_query_id=press.id)
        message = {"chat_id": press.message.chat.id, "message_id": press.message.message_id}
        await self._outgoing.try_once("editMessageReplyMarkup", **message)
