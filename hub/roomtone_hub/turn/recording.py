"""Hearing a recording as a turn would just after a wake, but without waiting for it to play."""

from roomtone_hub.speech.engines import Vad
from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_hub.turn.listener import Listener
from roomtone_hub.turn.options import Understanding
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_hub.understanding.plan import Plan
from roomtone_models.audio import Samples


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
