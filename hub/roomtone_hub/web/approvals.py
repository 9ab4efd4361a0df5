"""Routes to see what waits for approval, and to answer."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, SecretStr

from roomtone_hub.actions.approval import Approvals
from roomtone_hub.actions.pin import LONGEST
from roomtone_hub.config.fields import Section
from roomtone_hub.home.asker import API, Asker
from roomtone_hub.store.traces import TurnOutcome
from roomtone_hub.turn.responder import Responder
from roomtone_hub.web.openapi import refusals

GONE = "That request was answered already, or has lapsed."


class Waiting(BaseModel):
    id: str
    action: str
    arguments: str = Field(description="What an LLM filled in, if one proposed the action.")
    origin: str = Field(description="Where it was asked for.")
    needs_pin: bool
    expires_in_s: int


class Verdict(Section):
    approve: Annotated[bool, Field(strict=True)]
    pin: Annotated[SecretStr, Field(max_length=LONGEST)] | None = None


class Answered(BaseModel):
    reply: str
    done: bool = Field(description="Whether it was carried out or, if refused, dropped.")


def waiting_approvals(approvals: Approvals) -> list[Waiting]:
    now = asyncio.get_running_loop().time()
    return [
        Waiting(
            id=request.id,
            action=request.action,
            arguments=request.arguments,
            origin=request.origin,
            needs_pin=request.needs_pin,
            expires_in_s=round(request.closes - now),
        )
        for request in approvals.pending.open_at(now)
    ]


def approval_routes(approvals: Approvals, responder: Responder) -> APIRouter:
    routes = APIRouter()

    @routes.get("/approvals", name="approvals")
    async def waiting() -> list[Waiting]:
        """List the actions that wait for approval. One that nobody answers is not taken."""
        return waiting_approvals(approvals)

    @routes.post("/approvals/{id}", responses=refusals({404: GONE}))
    async def answer_approval(id: str, verdict: Verdict) -> Answered:
        """Approve or refuse an action, once. A wrong PIN counts as it does when spoken."""
        pin = verdict.pin.get_secret_value().strip() if verdict.pin else ""
        request = approvals.pending.with_id(id)
        if request and request.needs_pin and verdict.approve and not pin:
            raise HTTPException(422, "pin: this opens a door, so it needs the PIN.")
        trace = await responder.answer_approval(id, Asker(None, API), verdict.approve, pin)
        if not trace:
            raise HTTPException(404, GONE)
        return Answered(reply=trace.reply, done=trace.outcome is TurnOutcome.DONE)

    return routes
