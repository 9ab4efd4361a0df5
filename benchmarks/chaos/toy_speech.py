"""Speech that costs nothing: a command's samples are its letters, and a reply is a beep."""

import asyncio

import numpy as np

from roomtone_models.audio import RATE, Audio, Samples

LETTER_ZERO = 8192  # far above the noise
COMMAND_SAMPLES = RATE // 3
REPLY_SAMPLES = RATE // 10
TIMES_SMALLER = 34  # than a real reply, of 2.5 s at 22,050 Hz
TAKES_S = 0.05


def spoken(text: str) -> Samples:
    letters = np.frombuffer(f"{text}\n".encode(), np.uint8).astype(np.int16)
    return np.resize(letters + np.int16(LETTER_ZERO), COMMAND_SAMPLES)


class Transcriber:
    async def transcribe(self, samples: Samples, starts_with: str = "", expect: str = "") -> str:
        await asyncio.sleep(TAKES_S)
        letters = (samples[samples >= LETTER_ZERO] - LETTER_ZERO).astype(np.uint8)
        whole_lines = letters.tobytes().decode().split("\n")[1:-1]
        return whole_lines[0] if whole_lines else ""


class Voice:
    name = "beep"

    async def say(self, text: str) -> Audio:
        await asyncio.sleep(TAKES_S)
        return Audio(np.resize(np.array([8000, -8000], np.int16), REPLY_SAMPLES), RATE)


class Vad:
    def speech_probability(self, frame: Samples) -> float:
        return float(frame.max() >= LETTER_ZERO)

    def reset(self) -> None:
        """It remembers nothing."""
