"""Telegram's Bot API on loopback, as far as its documentation goes."""

import asyncio
import contextlib
from email.utils import formatdate
from itertools import count

from aiohttp import web

TOKEN, BOT = "123456:not-a-real-token_0123456789", "house_bot"
SAM, ALEX, STRANGER, GROUP = 11, 12, 99, -500


class Telegram:
    def __init__(self, now):
        self.now, self.is_down = now, False
        self.updates, self.calls, self.files = [], [], {}
        self.refusals = []  # for the next messages that the bot sends: (status, parameters)
        self.ids, self._arrived = count(1000), asyncio.Event()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/bot{token}/{method}", self._call)
        app.router.add_get(f"/file/bot{TOKEN}/files/{{id}}", self._file)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def write(self, text="", chat=SAM, sender=None, **more):
        self._add(message=self._message(chat, sender) | {"text": text} | more)

    def press(self, data, chat=SAM):
        press = {"id": "1", "from": {"id": chat}, "message": self._message(chat, None)}
        self._add(callback_query=press | {"data": data})

    def file(self, content):
        self.files[id_ := str(len(self.files))] = content
        return {"file_id": id_}

    def sent(self, chat=SAM, method="sendMessage"):
        return [one for name, one in self.calls if name == method and one["chat_id"] == chat]

    def texts(self, chat=SAM):
        return [one["text"] for one in self.sent(chat)]

    def buttons(self, chat=SAM):
        [row] = self.sent(chat)[-1]["reply_markup"]["inline_keyboard"]
        return {button["text"]: button["callback_data"] for button in row}

    def _message(self, chat, sender):
        where = {"id": chat, "first_name": "Someone"} if chat > 0 else {"id": chat, "title": "Us"}
        sent = {"message_id": len(self.calls), "date": int(self.now()), "chat": where}
        return sent | {"from": {"id": sender or chat}}

    def _add(self, **update):
        self.updates.append({"update_id": next(self.ids), **update})
        self._arrived.set()

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def _call(self, request):
        method, fields, result = request.match_info["method"], await request.json(), True
        if request.match_info["token"] != TOKEN:
            return _refusal(401)
        if method == "getUpdates" and not self.is_down:
            result = await self._updates(fields)
        if self.is_down:
            return web.Response(status=502, text=f"<html>Bad gateway for {request.path}</html>")
        if method == "sendMessage":
            if self.refusals:
                return _refusal(*self.refusals.pop(0))
            if not 0 < len(fields["text"].encode("utf-16-le")) <= 2 * 4096:
                return _refusal(400)
        elif method == "getMe":
            result = {"username": BOT}
        elif method == "getFile":
            result = {"file_path": f"files/{fields['file_id']}"}
        self.calls.append((method, fields | {"at": self.now()}))
        date = {"Date": formatdate(self.now(), usegmt=True)}
        return web.json_response({"ok": True, "result": result}, headers=date)

    async def _updates(self, fields):
        self.updates = [one for one in self.updates if one["update_id"] >= fields.get("offset", 0)]
        self._arrived.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0 if self.updates else fields["timeout"]):
                await self._arrived.wait()
        return self.updates[:100]


def _refusal(status, parameters=None):
    body = {"ok": False, "error_code": status, "description": "No", "parameters": parameters or {}}
    return web.json_response(body, status=status)
