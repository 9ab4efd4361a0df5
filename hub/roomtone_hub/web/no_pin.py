"""The routes that keep or speak people's words refuse the PIN. A chat has it taken out instead."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import HTTPException, Request
from starlette.requests import HTTPConnection

WORDS = ("text", "words", "name", "add", "topic", "person")  # the fields that hold free text


def refusing_the_pin(hide: Callable[[str], str]) -> Callable[[HTTPConnection], Awaitable[None]]:
    async def check(request: HTTPConnection) -> None:
        body = None
        if isinstance(request, Request):
            with suppress(ValueError, RecursionError):  # the route says what is wrong with it
                body = await request.json()
        for field in WORDS if isinstance(body, dict) else ():
            text = body and body.get(field)
            if isinstance(text, str) and await asyncio.to_thread(hide, text) != text:
                raise HTTPException(
                    422, f"{field}: has the door PIN, which is never kept or spoken. Leave it out."
                )

    return check
