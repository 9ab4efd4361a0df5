"""A limit on the values in a JSON message, as its size alone does not bound what parsing costs.

A chat may be megabytes, for its picture. As many bytes of keys would take a gigabyte to refuse.
"""

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_MARKS = 16 * 1024  # every value follows one, and base64 has none


def marks_in(written: str | bytes) -> int:
    data = written.encode() if isinstance(written, str) else written
    return sum(map(data.count, b",[{"))


def refuse_crowded(marks: int) -> None:
    if marks > MAX_MARKS:
        raise HTTPException(413, f"The message has over {MAX_MARKS} commas and opening brackets.")


class JsonValueLimit:
    """Middleware that counts a request's body as it arrives."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        marks = 0

        async def counted() -> Message:
            nonlocal marks
            message = await receive()
            marks += marks_in(message.get("body", b""))
            refuse_crowded(marks)
            return message

        await self._app(scope, counted, send)
