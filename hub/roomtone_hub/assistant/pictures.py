"""A picture becomes words, and only the words go any further."""

import asyncio
import base64
import io
import re

from roomtone_hub.assistant.prompts import language_orders
from roomtone_hub.config.assistant import VISION
from roomtone_hub.language.language import Wording
from roomtone_hub.llm.llm import Llm

MOST_BYTES = 5 * 1024 * 1024
MOST_TOKENS = 400
MOST_PIXELS = 50_000_000
LONGEST_SIDE = 2048  # of a picture that is converted

_KIND = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)", re.DOTALL
)


class CannotSee(Exception):
    """The message is for the person who sent the picture."""


async def describe(llm: Llm, picture: bytes, text: str, wording: Wording) -> str:
    """Raises `CannotSee` and `LlmFailed`."""
    kind = _KIND.match(picture)
    if not kind or len(picture) > MOST_BYTES:
        raise CannotSee(wording.say("not_a_picture"))
    if not llm.has(VISION):
        raise CannotSee(wording.say("no_vision"))
    name = kind.lastgroup or ""
    if name not in ("jpeg", "png"):  # Ollama refuses a GIF, and llama.cpp a WebP
        name, picture = "png", await asyncio.to_thread(_as_png, picture, wording)
    url = f"data:image/{name};base64,{base64.b64encode(picture).decode()}"
    question = wording.phrase("describe", text=text or wording.phrase("about_the_picture"))
    question = "\n".join([question, *language_orders(wording)])
    content = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": url}}]
    return await llm.complete(
        VISION, [{"role": "user", "content": content}], max_tokens=MOST_TOKENS
    )


def _as_png(picture: bytes, wording: Wording) -> bytes:
    """Of an animation, the first frame."""
    import av

    try:
        with av.open(io.BytesIO(picture), "r", options={"max_pixels": str(MOST_PIXELS)}) as file:
            frame = next(file.decode(video=0))
        shrink = max(1, frame.width / LONGEST_SIDE, frame.height / LONGEST_SIDE)
        png = av.CodecContext.create("png", "w")
        png.width, png.height = (max(1, int(n / shrink)) for n in (frame.width, frame.height))
        png.pix_fmt = "rgba"
        return b"".join(map(bytes, png.encode(frame.reformat(png.width, png.height, "rgba"))))
    except (av.FFmpegError, StopIteration, IndexError):
        raise CannotSee(wording.say("not_a_picture")) from None
