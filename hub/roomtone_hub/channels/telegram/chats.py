"""Answering the messages of allowed chats: each chat's in order, and none that is stale."""

import asyncio
import logging
from collections import Counter, defaultdict
from contextlib import aclosing
from typing import NoReturn

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.assistant.sessions import Sessions
from roomtone_hub.channels.chat_limits import MAX_PICTURE_BYTES, checked_picture
from roomtone_hub.channels.telegram import voice_notes
from roomtone_hub.channels.telegram.bot import TelegramError
from roomtone_hub.channels.telegram.buttons import Buttons
from roomtone_hub.channels.telegram.outgoing import Outgoing
from roomtone_hub.channels.telegram.progress import PollStateFile
from roomtone_hub.channels.telegram.updates import TelegramMessage
from roomtone_hub.home.asker import Asker
from roomtone_hub.store.traces import Trace, TurnOutcome
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.responder import Responder
from roomtone_hub.turn.turn import TurnContext

log = logging.getLogger(__name__)

STALE_AFTER_S = 120
MOST_WAITING = 20  # in one chat
TYPING_SHOWS_FOR_S = 5


class TelegramChats:
    def __init__(
        self,
        responder: Responder,
        approvals: Approvals,
        sessions: Sessions,
        turns: TurnContext,
        outgoing: Outgoing,
        buttons: Buttons,
        progress: PollStateFile,
        tasks: Tasks,
    ) -> None:
        self._responder, self._approvals, self._sessions = responder, approvals, sessions
        self._turns, self._outgoing, self._buttons = turns, outgoing, buttons
        self._progress, self._tasks = progress, tasks
        self._clock = asyncio.get_running_loop().time
        self._in_order: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: Counter[int] = Counter()
        self._overrun: set[int] = set()
        self._answering: dict[int, asyncio.Task[Trace | str]] = {}

    def own_up_to_unanswered(self) -> None:
        for chat in self._progress.kept.unanswered:
            self._waiting[chat] += 1
            self._tasks.start(self._own_up(chat))

    def take(self, message: TelegramMessage, age_s: float) -> None:
        chat = message.chat.id
        if message.command(self._progress.kept.bot)[0] == "cancel" and chat in self._answering:
            self._answering[chat].cancel()
        if self._waiting[chat] >= MOST_WAITING:
            self._overrun.add(chat)
            return
        self._waiting[chat] += 1
        self._tasks.start(self._in_its_turn(message, self._clock() + STALE_AFTER_S - age_s))

    def _say(self, asker: Asker, key: str, **values: object) -> str:
        return self._responder.of(asker).language.wording_of(__file__).say(key, **values)

    async def _send(self, chat: int, key: str, **values: object) -> None:
        known = (await self._outgoing.settings()).chat(chat)
        await self._outgoing.send(chat, self._say(known.asker if known else Asker(), key, **values))

    async def _own_up(self, chat: int) -> None:
        await self._send(chat, "restarted")
        await self._answered(chat)

    async def _in_its_turn(self, message: TelegramMessage, stale_at: float) -> None:
        chat = message.chat.id
        async with self._in_order[chat]:
            try:
                await self._reply_to(message, stale_at)
            except Exception:
                log.exception("A Telegram message could not be answered")
                await self._send(chat, "failed")
            await self._answered(chat)

    async def _answered(self, chat: int) -> None:
        self._waiting[chat] -= 1
        if not self._waiting[chat]:
            self._progress.kept.unanswered.discard(chat)
            await self._progress.save()
            if chat in self._overrun:
                self._overrun.discard(chat)
                await self._send(chat, "too_many", most=MOST_WAITING)

    async def _reply_to(self, message: TelegramMessage, stale_at: float) -> None:
        if not (chat := (await self._outgoing.settings()).chat(message.chat.id)):
            return
        asker = chat.asker
        command = message.command(self._progress.kept.bot)[0]
        if command and not self._objection(message, asker, stale_at):
            await self._outgoing.send(chat.id, await self._obey(command, asker))
            return
        async with asyncio.TaskGroup() as both:
            typing = both.create_task(self._show_typing(chat.id))
            answer = self._answering[chat.id] = both.create_task(
                self._answer(message, asker, stale_at)
            )
            await asyncio.wait([answer])
            typing.cancel()
        if answer.cancelled():
            return
        if isinstance(result := answer.result(), Trace):
            await self._tell(message, asker, result)
        else:
            quoted = {"message_id": message.message_id, "allow_sending_without_reply": True}
            await self._outgoing.send(chat.id, result, reply_parameters=quoted)

    def _objection(self, message: TelegramMessage, asker: Asker, stale_at: float) -> str | None:
        if message.forward_origin is not None:
            return self._say(asker, "forwarded")
        is_greeting = message.command(self._progress.kept.bot)[0] == "start"  # before the restart
        return self._say(asker, "stale") if self._clock() > stale_at and not is_greeting else None

    async def _obey(self, command: str, asker: Asker) -> str:
        if command == "new":
            await self._sessions.delete(asker)
            return self._say(asker, "afresh")
        return self._say(asker, "stopped") if command == "cancel" else self._say(asker, "help")

    async def _answer(self, message: TelegramMessage, asker: Asker, stale_at: float) -> Trace | str:
        """Return the turn, or else why there is none."""
        if objection := self._objection(message, asker, stale_at):
            return objection
        try:
            text, picture = await self._content(message, asker)
        except TelegramError as error:
            return self._say(asker, "not_fetched", why=error)
        except voice_notes.Unheard as why:
            return self._say(asker, str(why), minutes=voice_notes.LONGEST_S // 60)
        except ValueError:  # one that is too large is never downloaded
            return self._say(asker, "bad_picture")
        if not text and not picture:
            return self._say(asker, "help")
        async with aclosing(self._responder.answer_typed(text, asker, picture)) as parts:
            *_, trace = [part async for part in parts]
        return trace

    async def _content(self, message: TelegramMessage, asker: Asker) -> tuple[str, bytes | None]:
        download, text = self._outgoing.bot.download, message.words(self._progress.kept.bot)
        if message.voice:
            note = await download(message.voice, voice_notes.MAX_BYTES)
            return await voice_notes.words_in(note, self._turns.of(asker)), None
        if file := message.photo[-1] if message.photo else message.document:
            return text, checked_picture(await download(file, MAX_PICTURE_BYTES))
        return text, None

    async def _tell(self, message: TelegramMessage, asker: Asker, trace: Trace) -> None:
        approvals, chat = self._approvals, message.chat.id
        if approvals.hid_a_pin(message.words(self._progress.kept.bot), trace.text):
            await self._outgoing.try_once(
                "deleteMessage", chat_id=chat, message_id=message.message_id
            )
        text = f"“{trace.text}”\n" * bool(message.voice) + (trace.reply or self._say(asker, "ok"))
        request = approvals.pending.asked_in(asker.place)
        if request and not request.elsewhere and trace.outcome is TurnOutcome.ASKED:
            await self._buttons.ask(chat, asker, text, request)
        else:
            await self._outgoing.send(chat, text)

    async def _show_typing(self, chat: int) -> NoReturn:
        await asyncio.sleep(1)  # a house command is done before that
        while True:
            await self._outgoing.try_once("sendChatAction", chat_id=chat, action="typing")
            await asyncio.sleep(TYPING_SHOWS_FOR_S)
