"""The chat API's messages, and the answering that its routes and its socket share."""

import asyncio
import base64
import binascii
import logging
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field, PlainValidator, WithJsonSchema

from roomtone_hub.channels.chat_limits import (
    MAX_MESSAGE_LENGTH,
    MAX_PICTURE_BYTES,
    USUAL_SESSION,
    checked_picture,
)
from roomtone_hub.config.fields import Name, Room, Section
from roomtone_hub.home.asker import Asker
from roomtone_hub.store.database import StoreError
from roomtone_hub.store.traces import TurnOutcome
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.plan import CHAT
from roomtone_hub.web.chat_news import ChatNews
from roomtone_hub.web.chat_pictures import ChatPictures
from roomtone_hub.web.markdown import Node, as_tree
from roomtone_hub.web.turns import CheckRoom

log = logging.getLogger(__name__)

MAX_BODY_BYTES = MAX_PICTURE_BYTES * 3 // 2  # room for base64 and the words
MOST_AT_ONCE = 8  # answers for one caller
STALLED_AFTER_S = 10  # of a client that takes no more
TOO_MANY = f"{MOST_AT_ONCE} answers are under way for this token. Wait for one to end."


def _picture(written: object) -> bytes:
    if not isinstance(written, str):
        raise ValueError("must be base64 text")
    if written.startswith("data:"):
        written = written.partition(",")[2]
    try:
        return checked_picture(base64.b64decode(written))
    except binascii.Error:
        raise ValueError("is not base64") from None


Picture = Annotated[
    bytes,
    PlainValidator(_picture),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]


class ChatRequest(Section):
    text: str = Field("", max_length=MAX_MESSAGE_LENGTH, description="Needed, without a picture.")
    session: Name = Field(USUAL_SESSION, description="Any name. It is private to the caller.")
    room: Room | None = Field(None, description='Where "the lights" are.')
    picture: Picture | None = Field(
        None, description=f"A JPEG, PNG, WebP or GIF of up to {MAX_PICTURE_BYTES // 2**20} MiB."
    )
    channel: Literal["chat", "mcp"] = Field(
        "chat", description='An agent gives "mcp", and can then approve nothing.'
    )
    formatted: bool = Field(False, description="Give each piece a `tree`, as the page needs.")


class Piece(BaseModel):
    type: Literal["piece"] = "piece"
    text: str


class FormattedPiece(Piece):
    tree: list[Node] = Field(description="All the text so far, read as Markdown.")


class Done(BaseModel):
    type: Literal["done"] = "done"
    session: str
    started_at: datetime
    reply: str
    outcome: TurnOutcome
    route: str
    steps: list[dict[str, Any]]


class Cancelled(BaseModel):
    type: Literal["cancelled"] = "cancelled"


class Failed(BaseModel):
    type: Literal["error"] = "error"
    detail: str


class Chats:
    def __init__(
        self, responder: Responder, news: ChatNews, pictures: ChatPictures, check_room: CheckRoom
    ) -> None:
        self.pictures = pictures
        self._responder, self._news, self._check_room = responder, news, check_room
        self._under_way: Counter[str | None] = Counter()  # by person

    def admit(self, saying: ChatRequest, person: str | None) -> Asker:
        """Raises `HTTPException`."""
        if not saying.text and not saying.picture:
            raise HTTPException(422, "text: is empty. Say something, or attach a picture.")
        room = saying.room and self._check_room(saying.room)
        return Asker(room, saying.channel, saying.session, person)

    @contextmanager
    def place_for(self, person: str | None) -> Iterator[None]:
        """Hold it while answering. Raises `HTTPException`."""
        if self._under_way[person] >= MOST_AT_ONCE:
            raise HTTPException(429, TOO_MANY)
        self._under_way[person] += 1
        try:
            yield
        finally:
            self._under_way[person] -= 1

    async def answer(
        self, saying: ChatRequest, asker: Asker
    ) -> AsyncGenerator[Piece | Done | Failed]:
        """Closing this closes any request to an LLM."""
        written = ""

        async def piece_of(text: str) -> Piece:
            nonlocal written
            written += text
            if not saying.formatted:
                return Piece(text=text)
            return FormattedPiece(text=text, tree=await asyncio.to_thread(as_tree, written))

        try:
            async with aclosing(
                self._responder.answer_typed(saying.text, asker, saying.picture)
            ) as parts:
                async for part in parts:
                    if isinstance(part, str):
                        yield await piece_of(part)
                        continue
                    if saying.picture:
                        self.pictures.keep(asker, part.started_at, saying.picture)
                    self.pictures.prune()
                    done = Done(session=saying.session, **vars(part))
                    # News must not come between the house's question and its answer.
                    is_asking = part.outcome is TurnOutcome.ASKED and part.steps != [
                        {"intent": CHAT}
                    ]
                    for news in () if is_asking else await self._news.take(asker):
                        yield (piece := await piece_of(f"\n{news}" if done.reply else news))
                        done.reply += piece.text
                    yield done
        except StoreError as error:
            yield Failed(detail=str(error))
        except Exception:  # a stream has begun, so no status can say it
            log.exception("A chat's answer failed")
            yield Failed(detail="The hub could not answer. See its log.")
