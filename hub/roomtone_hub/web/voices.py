"""Routes to enrol a voice, and to approve or forget one. Only the owner reaches them."""

import asyncio
from collections.abc import Callable
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException
from pydantic import Base64Bytes, BaseModel, Field

from roomtone_hub.config.fields import Name, Section
from roomtone_hub.memory.voiceprints import NotLearnt, Voiceprints
from roomtone_hub.speech.engines import Vad
from roomtone_hub.turn.utterance import speech_in
from roomtone_hub.web.openapi import refusals
from roomtone_models.audio import RATE

LONGEST_S = 45
MAX_BODY_BYTES = 3 * RATE * LONGEST_S  # two bytes a sample, in base64
GONE = "There is no such voice."
WHY_NOT = {
    "too_little": "That was too little speech. Read all of the text aloud, near the microphone.",
    "too_many": "Too many voices are waiting. Approve or forget some of them first.",
    "no_model": "The model that learns voices could not be loaded. The hub's log says why.",
}


class VoiceInfo(BaseModel):
    id: str
    person: str
    room: str = Field(description="Where it was learnt; empty for a recording sent here.")
    model: str
    added_at: float
    is_approved: bool
    is_outdated: bool = Field(description="Another model made it, so it must be learnt again.")


class NewVoice(Section):
    person: Name
    audio: Annotated[Base64Bytes, Field(description="16 kHz mono, 16-bit little-endian samples.")]


class VoiceApproval(Section):
    person: Name | None = Field(None, description="The name, if it was misheard.")


def voices_now(voiceprints: Voiceprints) -> list[VoiceInfo]:
    return [
        VoiceInfo(**vars(one), is_outdated=voiceprints.is_outdated(one)) for one in voiceprints.all
    ]


def voice_routes(voiceprints: Voiceprints, new_vad: Callable[[], Vad]) -> APIRouter:
    routes = APIRouter(prefix="/voices", max_body_size=MAX_BODY_BYTES)

    @routes.get("")
    async def voices() -> list[VoiceInfo]:
        """List the voices that are known, or wait for approval."""
        return voices_now(voiceprints)

    @routes.post("", status_code=204)
    async def enrol(new: NewVoice) -> None:
        """Learn a voice from 10 to 45 s of speech, and approve it. The sound is not kept."""
        samples = np.frombuffer(new.audio, "<i2", len(new.audio) // 2)
        speech = await asyncio.to_thread(lambda: speech_in(samples, new_vad()))
        try:
            learnt = await voiceprints.learn(new.person, speech)
        except NotLearnt as why:
            raise HTTPException(422, WHY_NOT[str(why)]) from None
        await voiceprints.approve(learnt.id)

    @routes.post("/{id}/approve", status_code=204, responses=refusals({404: GONE}))
    async def approve_voice(id: str, approval: VoiceApproval) -> None:
        """Approve a voice that was learnt in a room."""
        if not await voiceprints.approve(id, approval.person):
            raise HTTPException(404, GONE)

    @routes.delete("/{id}", status_code=204, responses=refusals({404: GONE}))
    async def forget_voice(id: str) -> None:
        """Forget a voice for good."""
        if all(one.id != id for one in voiceprints.all):
            raise HTTPException(404, GONE)
        await voiceprints.erase(id)

    return routes
