"""From words that went wrong and what was meant, the alias or the phrase that would mend it.

Nothing is changed here: the page sends the one that the owner picks to the settings. A phrase is a
routine, so its steps are permitted and approved as if they had been said.
"""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from roomtone_hub.config.fields import Room, Section
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.shared.scripted import Unusable
from roomtone_hub.support.words import name_key, split_words
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.confirmation import Confirmation
from roomtone_hub.understanding.plan import Plan

LONGEST_ALIAS = 4  # words

Words = Annotated[str, Field(max_length=200)]


class Mistake(Section):
    heard: Words
    meant: Words
    room: Room | None = None


class Alias(BaseModel):
    alias: str
    room: str
    device: str | None = None


class Phrase(BaseModel):
    say: list[str]
    do: list[str]


class Lessons(BaseModel):
    alias: Alias | None = Field(description="For `POST /api/settings/aliases`, if a name was new.")
    phrase: Phrase = Field(description="A `routine`, for `PATCH /api/settings`.")


def lesson_routes(responder: Responder, house: House) -> APIRouter:
    routes = APIRouter()

    @routes.post("/lessons")
    async def lessons(mistake: Mistake) -> Lessons:
        """Work out what would make `heard` do what `meant` does. This changes nothing."""
        return await asyncio.to_thread(lessons_from, mistake, responder, house)

    return routes


def lessons_from(mistake: Mistake, responder: Responder, house: House) -> Lessons:
    """Raises `HTTPException`."""
    room = mistake.room or next(iter(house.rooms), "")
    responder = responder.of(Asker(room))
    texts = [" ".join(text.split()).strip(".!") for text in (mistake.heard, mistake.meant)]
    heard, meant = (responder.plan_afresh(text, room) for text in texts)
    if any(map(responder.approvals.hid_a_pin, texts, (heard.text, meant.text))):
        raise HTTPException(422, "That may hold a PIN, which is never kept. Leave the number out.")
    if why := _why_not(heard, meant, responder):
        raise HTTPException(422, why)
    alias = next(_aliases(heard, meant, house), None)
    return Lessons(alias=alias, phrase=Phrase(say=[heard.text], do=[meant.text]))


def _why_not(heard: Plan, meant: Plan, responder: Responder) -> str | None:
    skills, language = responder.registry, responder.language
    if any(skill and skill.skips_hooks for skill in map(skills.for_step, heard.steps)):
        return "Words that stop the hub or call for help must keep their meaning."
    is_an_answer = Confirmation(language).is_an_answer(heard.text)
    if is_an_answer or set(split_words(heard.text)) <= language.never_names | language.ignored:
        return "Those words are too common to be given a meaning. Add another word."
    if any(skill.has_owners_phrase(heard.text) for skill in skills):
        return "That is one of your phrases already. Remove it under “What can I say?” first."
    if split_words(heard.text) == split_words(meant.text):
        return "Those are the same words. Say what you meant in words that the hub knows."
    if not meant.steps:
        return "The hub does not know those words either. “What can I say?” has some that it does."
    if not meant.is_whole:
        return f"Say that in full. The hub would answer: {responder.foresee(meant)}"
    routines = skills[Routines.id]
    assert isinstance(routines, Routines)
    try:
        as_a_phrase = replace(meant, steps=tuple(routines.steps_of(meant.text, meant.room)))
    except Unusable:
        return "A phrase cannot stand for those words. Say them more plainly."
    asker = Asker(meant.room)
    reply, usual = (responder.runner.foresee(one.asked_by(asker)) for one in (as_a_phrase, meant))
    if reply.failed and reply != usual:  # as with a call, which takes the speaker's own words
        return f"A phrase cannot stand for that. {reply.text}"
    return None


def _aliases(heard: Plan, meant: Plan, house: House) -> Iterator[Alias]:
    """None is a name that is in use, so no device can come to stand in for a guarded one."""
    said, wanted = heard.text.strip("?").split(), meant.text.strip("?").split()
    devices = house.find(id for step in meant.steps for id in step.ids)
    things = [
        *((one.name, one.room, one.name) for one in devices),
        *((room, room, None) for room in house.rooms),
    ]
    taken = {name_key(name) for name in house.names()}
    slots = (slot for step in heard.steps for slot in step.slots)
    unknown = [str(one.value).split() for one in slots if one.name.startswith("unknown")]
    named = [(thing, span) for thing in things if (span := _span_of(thing[0], wanted))]
    for (_, room, device), (start, end) in named:
        rest = len(said) - (len(wanted) - end)
        is_in_its_place = _key([*said[:start], *said[rest:]]) == _key(wanted[:start] + wanted[end:])
        choices = [said[start:rest]] if is_in_its_place else unknown if len(named) == 1 else []
        for words in choices:
            if 0 < len(words) <= LONGEST_ALIAS and _key(words) not in taken:
                yield Alias(alias=" ".join(words).strip(","), room=room, device=device)


def _span_of(name: str, words: list[str]) -> tuple[int, int] | None:
    spans = ((at, end) for at in range(len(words)) for end in range(at + 1, len(words) + 1))
    return next((one for one in spans if _key(words[slice(*one)]) == name_key(name)), None)


def _key(words: list[str]) -> str:
    return name_key(" ".join(words))
