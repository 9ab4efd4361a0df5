"""Hearing a recording as a turn would just after a wake, but without waiting for it to play."""

from typing import NamedTuple

from roomtone_hub.speech.engines import Vad
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.turn.listener import Listener
from roomtone_hub.turn.options import Understanding
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_hub.understanding.plan import Plan
from roomtone_models.audio import Samples


class Ending(NamedTuple):
    heard_s: float  # of the recording, when the turn ended
    took_s: float  # from the start of the transcription that counted, to its plan


async def hear_recording(
    samples: Samples, vad: Vad, queue: TranscriptionQueue, mind: Understanding
) -> tuple[Plan | None, Ending]:
    """There is no plan if there were no words. Raises `ListeningFailed`."""
    microphone = Microphone(Cause.BUTTON)
    microphone.add(samples)
    microphone.finish()
    listener = Listener(microphone, vad, queue, mind, is_live=False)
    guess = await listener.listen(on_speech=lambda: None, on_guess=lambda plan: None)
    took_s = guess.planned_at - guess.started_at if guess else 0
    return guess.plan if guess else None, Ending(listener.utterance.open_ms / 1000, took_s)
