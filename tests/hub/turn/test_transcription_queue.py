import asyncio

from roomtone_hub.speech.transcription_queue import TranscriptionQueue
from roomtone_models.audio import from_float
from tests.kit.tones import Transcriber, speak


async def test_a_finished_turn_goes_before_a_guess_and_a_stale_guess_never_runs():
    transcriber = Transcriber()
    queue = TranscriptionQueue(transcriber)

    def submit(word, awaited=False):
        job = queue.transcribe(from_float(speak(word)), is_awaited=lambda: awaited)
        return asyncio.create_task(job)

    jobs = [submit("running"), submit("stale"), submit("guess"), submit("finished", awaited=True)]
    await asyncio.sleep(0.01)
    jobs[1].cancel()
    await asyncio.wait(jobs)

    assert transcriber.requests == ["running", "finished", "guess"]


async def test_cancelling_at_any_moment_leaves_the_queue_working():
    queue = TranscriptionQueue(Transcriber())
    for steps in range(5):
        jobs = [asyncio.create_task(queue.transcribe(from_float(speak("lost")))) for _ in range(3)]
        for job in jobs:
            for _ in range(steps):
                await asyncio.sleep(0)
            job.cancel()

        assert await queue.transcribe(from_float(speak("found"))) == "found"
