"""The chat WebSocket. Each `say` ends in exactly one `done`, `cancelled` or `error`."""

import asyncio
from contextlib import aclosing
from typing import Annotated, Literal

from fastapi import HTTPException, WebSocket, WebSocketDisconnect, status
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from roomtone_hub.config.fields import Section
from roomtone_hub.home.asker import Asker
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.web.chat_messages import (
    STALLED_AFTER_S,
    Cancelled,
    ChatRequest,
    Chats,
    Failed,
    Piece,
)
from roomtone_hub.web.json_limit import marks_in, refuse_crowded


class Say(ChatRequest):
    type: Literal["say"]


class CancelMessage(Section):
    type: Literal["cancel"]


_FROM_CLIENT: TypeAdapter[Say | CancelMessage] = TypeAdapter(
    Annotated[Say | CancelMessage, Field(discriminator="type")]
)


class ChatSocket:
    def __init__(self, socket: WebSocket, chats: Chats, tokens: PersonTokens) -> None:
        self._socket, self._chats, self._tokens = socket, chats, tokens
        self._person: str | None = socket.state.person
        self._answering: asyncio.Task[None] | None = None
        self._owes_an_ending = False

    async def serve(self) -> None:
        await self._socket.accept()
        try:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    await self._take(await self._next_message(), tasks)
        except* (WebSocketDisconnect, TimeoutError):
            pass  # the client has gone or stalled, and the group has closed its answer

    async def _next_message(self) -> str | bytes:
        frame = await self._socket.receive()
        if frame["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if self._person:
            token = self._socket.headers["authorization"].partition(" ")[2]
            if not await asyncio.to_thread(self._tokens.person_of, token):
                await self._cancel()
                await self._socket.close(status.WS_1008_POLICY_VIOLATION, "The token is revoked.")
                raise WebSocketDisconnect
        return frame.get("text") or frame.get("bytes") or ""

    async def _take(self, written: str | bytes, tasks: asyncio.TaskGroup) -> None:
        await self._cancel()  # whatever comes next, so that endings keep the order of messages
        try:
            refuse_crowded(marks_in(written))
            message = await asyncio.to_thread(_FROM_CLIENT.validate_json, written)
            if isinstance(message, Say):
                asker = self._chats.admit(message, self._person)
                self._owes_an_ending = True
                self._answering = tasks.create_task(self._answer(message, asker))
        except HTTPException as refusal:
            await self._send(Failed(detail=refusal.detail))
        except ValidationError as error:
            first = error.errors()[0]
            field = first["loc"][1] if first["loc"][1:] else "message"
            cause = first["msg"].removeprefix("Value error, ")
            await self._send(Failed(detail=f"{field}: {cause}"))

    async def _answer(self, saying: ChatRequest, asker: Asker) -> None:
        try:
            with self._chats.place_for(self._person):
                async with aclosing(self._chats.answer(saying, asker)) as events:
                    async for event in events:
                        await self._send_part(event)
        except HTTPException as refusal:
            await self._send_part(Failed(detail=refusal.detail))

    async def _send_part(self, event: BaseModel) -> None:
        await self._send(event)
        self._owes_an_ending = isinstance(event, Piece)

    async def _cancel(self) -> None:
        if self._answering:
            self._answering.cancel()
            await asyncio.wait([self._answering])
        if self._owes_an_ending:
            self._owes_an_ending = False
            await self._send(Cancelled())

    async def _send(self, event: BaseModel) -> None:
        async with asyncio.timeout(STALLED_AFTER_S):
            await self._socket.send_text(event.model_dump_json())
