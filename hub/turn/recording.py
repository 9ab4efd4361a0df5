"""Hearing a recording as a turn would just after a wake, but without waiting for it to play."""

from hub.turn.engines import Vad
from hub.turn.listener import Listener
from hub.turn.satellite import Cause, Microphone
from hub.turn.second_opinion import Understanding
from hub.turn.transcription_queue import TranscriptionQueue
from hub.understanding.plan import Plan
from models.audio import Samples


async def hear_recording(
    samples: Samples, vad: Vad, queue: TranscriptionQueue, mind: Understanding
) -> Plan | None:
    """None if there were no words. Raises `ListeningFailed`."""
    microphone = Microphone(Cause.BUTTON)
    microphone.add(samples)
    microphone.finish()
    listener = Listener(microphone, vad, queue, mind, is_live=False)
    guess = await listener.listen(on_speech=lambda: None, on_guess=lambda plan: None)
    return guess.plan if guess else None
