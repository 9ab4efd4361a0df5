"""Routes to chat, and to look back at one's own sessions."""

import asyncio
import base64
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from datetime import datetime
from functools import partial
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException, Request, WebSocket
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field
from starlette.types import Receive, Scope, Send

from roomtone_hub.assistant.sessions import Exchange, Sessions
from roomtone_hub.config.fields import Name
from roomtone_hub.home.asker import CHAT, Asker
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.store.traces import TurnOutcome
from roomtone_hub.web.chat_messages import (
    MAX_BODY_BYTES,
    STALLED_AFTER_S,
    TOO_MANY,
    ChatRequest,
    Chats,
    Done,
    Failed,
    Piece,
)
from roomtone_hub.web.chat_socket import ChatSocket
from roomtone_hub.web.markdown import Node, as_tree
from roomtone_hub.web.openapi import Json, refusals

LINES = "application/x-ndjson"
NO_PICTURE = "That picture is no longer kept."
_DONE = {"$ref": "#/components/schemas/Done"}
_ONE_LINE = {"oneOf": [Piece.model_json_schema(), _DONE, Failed.model_json_schema()]}


class Chatting(ChatRequest):
    stream: bool = Field(False, description="Answer with one JSON event a line, as words come.")


class SessionSummary(BaseModel):
    session: str
    last_at: datetime


class Message(BaseModel):
    role: Literal["user", "assistant"]
    text: str


class ShownExchange(BaseModel):
    started_at: datetime
    said: str
    has_picture: bool = Field(description="The hub still has it.")
    picture_shows: str
    reply: str
    tree: list[Node] | None = Field(description="The reply as Markdown, if a model wrote it.")
    outcome: TurnOutcome | None
    failure: str = Field(description="Why the model gave no answer. Only the owner is told.")


def chat_routes(chats: Chats, sessions: Sessions, tokens: PersonTokens) -> APIRouter:
    routes = APIRouter()
    streamed: dict[int | str, Json] = {
        200: {"model": Done, "content": {LINES: {"schema": _ONE_LINE}}}
    }

    async def holding_a_place(request: Request) -> AsyncIterator[None]:
        with chats.place_for(request.state.person):  # until the response has ended
            yield

    @routes.post(
        "/chat",
        max_body_size=MAX_BODY_BYTES,
        responses=refusals({429: TOO_MANY}) | streamed,
        dependencies=[Depends(holding_a_place)],
    )
    async def chat(chatting: Chatting, request: Request) -> Response:
        """Say something to the assistant. Closing the request cancels the answer."""
        asker = chats.admit(chatting, request.state.person)
        return _Answer(chats.answer(chatting, asker), chatting.stream)

    @routes.websocket("/chat/socket")
    async def chat_socket(socket: WebSocket) -> None:
        await ChatSocket(socket, chats, tokens).serve()

    @routes.get("/chat/sessions", name="sessions")
    async def list_sessions(request: Request) -> list[SessionSummary]:
        """List the caller's own sessions, the latest first."""
        return [
            SessionSummary(session=one.asker.session, last_at=one.last_at)
            for one in sessions.listed()
            if one.asker.session
            and (one.asker.channel, one.asker.person) == (CHAT, request.state.person)
        ]

    @routes.get("/chat/sessions/{name:path}")
    async def session(name: Name, request: Request) -> list[Message]:
        """Give the messages that the LLM may see, the oldest first. A new session has none."""
        found = sessions.find(Asker(None, CHAT, name, request.state.person))
        return [
            message
            for one in (found.for_the_llm if found else ())
            for message in (
                Message(role="user", text=one.said),
                Message(role="assistant", text=one.reply),
            )
        ]

    @routes.get("/chat/exchanges")
    async def exchanges(session: Name, request: Request) -> list[ShownExchange]:
        """Give a session as the page shows it, the oldest first."""
        asker = Asker(None, CHAT, session, request.state.person)
        found = sessions.find(asker)

        def shown(one: Exchange) -> ShownExchange:
            return ShownExchange(
                started_at=one.at,
                said=one.said,
                has_picture=bool(chats.pictures.find(asker, one.at)),
                picture_shows=one.picture,
                reply=one.reply,
                tree=as_tree(one.reply) if one.is_prose else None,
                outcome=one.outcome,
                failure="" if asker.person else one.failure,
            )

        chats.pictures.prune()
        return await asyncio.to_thread(list, map(shown, found.exchanges if found else ()))

    @routes.get("/chat/picture", responses=refusals({404: NO_PICTURE}))
    async def picture(session: Name, started_at: datetime, request: Request) -> str:
        """Give an exchange's picture, in base64."""
        chats.pictures.prune()
        asker = Asker(None, CHAT, session, request.state.person)
        if not (found := chats.pictures.find(asker, started_at)):
            raise HTTPException(404, NO_PICTURE)
        return base64.b64encode(found).decode()

    @routes.delete("/chat/sessions/{name:path}", status_code=204)
    async def delete_session(name: Name, request: Request) -> None:
        """Delete a session. Facts in long-term memory stay."""
        await sessions.delete(Asker(None, CHAT, name, request.state.person))
        chats.pictures.prune()

    return routes


class _Answer(Response):
    """It watches for a hang-up all along, as an LLM may think for long with nothing to send."""

    def __init__(self, events: AsyncGenerator[Piece | Done | Failed], streams: bool) -> None:
        super().__init__()
        self._events, self._streams = events, streams

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._stream if self._streams else partial(self._whole, scope, receive)
        async with aclosing(self._events), asyncio.TaskGroup() as tasks:
            answering = tasks.create_task(respond(send))
            watching = tasks.create_task(_until_hang_up(receive))
            await asyncio.wait([answering, watching], return_when=asyncio.FIRST_COMPLETED)
            answering.cancel()
            watching.cancel()

    async def _whole(self, scope: Scope, receive: Receive, send: Send) -> None:
        *_, last = [event async for event in self._events]
        status = 503 if isinstance(last, Failed) else 200
        await JSONResponse(last.model_dump(mode="json"), status)(scope, receive, send)

    async def _stream(self, send: Send) -> None:
        headers = [(b"content-type", LINES.encode()), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        with suppress(TimeoutError, OSError):
            async with aclosing(self._events):
                async for event in self._events:
                    line = f"{event.model_dump_json()}\n".encode()
                    async with asyncio.timeout(STALLED_AFTER_S):
                        await send({"type": "http.response.body", "body": line, "more_body": True})
            await send({"type": "http.response.body"})


async def _until_hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
