"""How soon the assistant is heard, and how soon it stops.

A real hub with the real Whisper and Piper runs in another process. A stock satellite speaks to it,
and its LLM is a scripted endpoint, so that the figures are the hub's and not a model's.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from enum import StrEnum
from itertools import cycle, islice
from typing import Annotated, Any

import typer
from wyoming.audio import AudioChunk
from wyoming.pipeline import PipelineStage, RunPipeline
from wyoming.wake import Detection

from benchmarks import recall
from benchmarks.report import percentile, report
from benchmarks.scratch_house import STARTS_WITHIN_S, ScratchHouse, scratch_house
from benchmarks.scripted_llm import HANG, NAME, Say, ScriptedLlm
from benchmarks.stock_satellite import Exchange, StockSatellite, seconds_to_say
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config import load_config
from roomtone_hub.language.language import load_language
from roomtone_hub.satellites.wyoming.link import SPEAKER_RATE
from roomtone_hub.speech.sounds import cue
from roomtone_hub.turn.listener import STALLED_AFTER_S
from roomtone_sim.people import Person

app = typer.Typer(add_completion=False)

# Model-written. An LLM's replies are never cached, so each is synthesised whenever it is said.
TALKS = {
    "Who painted the Mona Lisa?": "Leonardo da Vinci painted it in the early sixteenth century.",
    "Why is the sky blue?": "Air scatters short blue wavelengths much more strongly than red ones.",
    "What is the capital of Australia?": "The capital of Australia is Canberra, not Sydney.",
    "How far away is the moon?": "On average, the moon is about 384,000 kilometres away.",
    "Tell me a joke.": "Why did the scarecrow win an award? He stood out in his field.",
    "How long should I boil an egg?": "Six minutes gives a soft yolk, and ten a firm one.",
    "Who wrote Pride and Prejudice?": "Jane Austen wrote it, and it was published in 1813.",
    "What do pandas eat?": "Giant pandas live almost entirely on bamboo shoots and leaves.",
    "Explain photosynthesis.": "Photosynthesis is how plants turn light and water into sugar.",
    "What should I cook for dinner?": "A quick vegetable stir fry with rice would be hard to beat.",
}
COMMANDS = ("Turn on the kitchen lights.", "Turn off the reading lamp.")
NO_SKILL = '{"skill": "none"}'
AFTER_THE_CUE_S = 1.5
SLOW_FIRST_TOKEN_S = 3
WORD_S = 0.04  # about 30 tokens a second
USELESS = {
    "hung": Say(after_s=HANG),
    "empty": Say(),
    "malformed": Say(raw=["data: {no JSON\n\n"]),
    "only reasoning": Say(reasoning="The user wants to know about a painting."),
}
TIMEOUT_S = 8  # the stopwatch waits 10 s for a reply

TARGETS = {
    "first_clause_to_audio_ms": "<= 150",
    "cancel_ms": "<= 100",
    "first_word_ms": "<= 4000",
    "slowdown_beside_hung_llm": "<= 1.1",
    "unspoken_failures": "0",
    **recall.TARGETS,
}


class Part(StrEnum):
    FIRST_CLAUSE = "first-clause"
    CANCEL = "cancel"
    HUNG = "hung"
    FIRST_WORD = "first-word"
    FAILURES = "failures"
    RECALL = "recall"


class Listening(StockSatellite):
    """Only speech stops the clock, and not the cue before it."""

    _cue = cue().at_rate(SPEAKER_RATE).samples.tobytes()

    @property
    def is_answered(self) -> bool:
        return self._exchange.reply_ms is not None

    def wake(self) -> None:
        self._send(Detection("hey_jarvis"))
        self._send(RunPipeline(PipelineStage.ASR, PipelineStage.TTS))

    def _play(self, chunk: AudioChunk) -> None:
        is_reply = self._playing_reply
        self._playing_reply = is_reply and chunk.audio not in self._cue
        super()._play(chunk)
        self._playing_reply = is_reply


class Bench:
    def __init__(self, llm: ScriptedLlm, room: Listening, house: ScratchHouse, turns: int) -> None:
        self._llm, self._room, self._house = llm, room, house
        self._talks = list(islice(cycle(TALKS.items()), turns))
        self._commands = list(islice(cycle(COMMANDS), turns))
        self._clock = asyncio.get_running_loop().time

    async def first_clause(self) -> dict[str, Any]:
        """From the endpoint sending the reply, all at once, to its first audible sound."""
        times_ms = []
        for question, answer in self._talks:
            self._script(Say(answer, AFTER_THE_CUE_S), Say(NO_SKILL))
            exchange, ended_at = await self._say(question)
            await self._expect(answer)
            sent_at = self._llm.talks[-1].first_word_at or 0
            times_ms.append(_reply_ms(exchange) - 1000 * (sent_at - ended_at))
        return _figures("first_clause_to_audio_ms", times_ms)

    async def first_word(self) -> dict[str, Any]:
        """From the true end of speech, with a router that is as slow as the talker."""
        times_ms = []
        for question, answer in self._talks:
            self._script(*(Say(text, SLOW_FIRST_TOKEN_S, WORD_S) for text in (answer, NO_SKILL)))
            times_ms.append(_reply_ms((await self._say(question))[0]))
            await self._expect(answer)
        return _figures("first_word_ms", times_ms)

    async def cancel(self) -> dict[str, Any]:
        """From the satellite sending a wake in mid-reply, to the endpoint seeing a hang-up."""
        times_ms = []
        for question, answer in self._talks:
            self._script(Say(f"{answer} " * 50, word_s=4 * WORD_S), Say(NO_SKILL))
            saying = asyncio.create_task(self._say(question))
            await self._until(lambda: self._llm.talks and self._room.is_answered)
            await asyncio.sleep(1)
            request, woken_at = self._llm.talks[-1], self._clock()
            if request.closed_at:
                raise Failure("The LLM's request had ended before the interruption.")
            self._room.wake()
            await self._until(lambda: request.closed_at)  # noqa: B023
            times_ms.append(1000 * ((request.closed_at or 0) - woken_at))
            await saying
            await asyncio.sleep(STALLED_AFTER_S)  # nothing follows that wake, so its turn lapses
        return _figures("cancel_ms", times_ms)

    async def hung(self) -> dict[str, Any]:
        """Each command is said with the LLM idle, and then while another room's request hangs."""
        alone_ms, beside_ms = [], []
        for command in self._commands:
            self._script(Say(after_s=HANG), Say(after_s=HANG))
            alone_ms.append(_reply_ms((await self._say(command))[0]))
            asking = asyncio.create_task(asyncio.to_thread(self._type, "Who wrote Emma?"))
            await self._until(lambda: self._llm.talks)
            exchange, ended_at = await self._say(command)
            beside_ms.append(_reply_ms(exchange))
            await asking
            if (self._llm.talks[0].closed_at or 0) < ended_at + beside_ms[-1] / 1000:
                raise Failure("The LLM's request ended before the command was answered.")
        figures = _figures("house_command_ms", alone_ms)
        figures |= _figures("house_command_ms_beside_hung_llm", beside_ms)
        slowdown = figures["house_command_ms_beside_hung_llm"] / figures["house_command_ms"]
        return figures | {"slowdown_beside_hung_llm": round(slowdown, 2)}

    async def failures(self) -> dict[str, Any]:
        """Count the useless endpoints after which no apology was heard."""
        unspoken = 0
        for line in USELESS.values():
            self._script(line, line)
            exchange, _ = await self._say(next(iter(TALKS)))
            unspoken += exchange.reply_ms is None or await self._reply() != assistant_wording(
                load_language()
            ).say("failed")
        return {"unspoken_failures": unspoken}

    async def _reply(self) -> str:
        with HubClient(load_config(self._house.config)) as hub:
            (latest,) = await asyncio.to_thread(hub.turns, 1)
        return str(latest["reply"])

    async def _expect(self, answer: str) -> None:
        """An apology, or a house skill that took the question, would be timed just as well."""
        if (reply := await self._reply()) != answer:
            raise Failure(f"The hub said {reply!r}, and not the LLM's answer.")

    def _script(self, talk: Say, fill: Say) -> None:
        self._llm.talk, self._llm.fill = talk, fill
        self._llm.requests.clear()
        self._room._exchange.reply_ms = None
        # Or the request for a summary would be taken for a reply.
        self._type("Start a new conversation.", self._room.room)

    def _type(self, text: str, room: str = "bedroom") -> None:
        with HubClient(load_config(self._house.config)) as hub:
            hub.ask(text, room)

    async def _say(self, text: str) -> tuple[Exchange, float]:
        clip = await asyncio.to_thread(Person().saying, text)
        ends_at = self._clock() + 0.2 + seconds_to_say(clip)
        exchange = await self._room.say(clip, ends_at)
        print(f"{exchange.heard!r}: {exchange.reply_ms or 0:.0f} ms", file=sys.stderr)
        return exchange, ends_at

    async def _until(self, condition: Callable[[], object]) -> None:
        try:
            async with asyncio.timeout(30):
                for _ in iter(lambda: bool(condition()), True):
                    await asyncio.sleep(0.01)
        except TimeoutError:
            raise Failure("The hub did not take the question to the LLM, or hang up.") from None


@app.command()
def assistant(
    part: Annotated[list[Part] | None, typer.Option(help="Only this; may be repeated.")] = None,
    turns: Annotated[int, typer.Option(min=1, help="Spoken turns in each part.")] = len(TALKS),
    facts: Annotated[int, typer.Option(min=1, help="Facts to search among.")] = recall.FACTS,
    data: Annotated[str | None, typer.Option(hidden=True)] = None,  # it needs no recordings
) -> None:
    """Time the assistant's first word and its cancelling, and measure memory's recall."""
    parts = part or list(Part)
    spoken = [one for one in parts if one is not Part.RECALL]
    figures = asyncio.run(measure(spoken, turns)) if spoken else {}
    if Part.RECALL in parts:
        figures |= asyncio.run(recall.measure_recall(facts))
    report("Assistant", figures, TARGETS)


async def measure(parts: Sequence[Part], turns: int) -> dict[str, Any]:
    room = Listening("office")
    async with ScriptedLlm() as llm, room.listening("127.0.0.1", 0):
        model = f'[[assistant.model]]\nurl = "{llm.url}"\nname = "{NAME}"\nkeep_warm = false'
        model += f"\ntimeout_seconds = {TIMEOUT_S}"
        async with scratch_house({room.room: room.port}, model) as house:
            try:
                await asyncio.wait_for(room.in_use.wait(), STARTS_WITHIN_S)
            except TimeoutError:
                await house.fail_if_it_stops()
            await house.settle()
            bench, figures = Bench(llm, room, house, turns), {"turns": turns}
            for part in parts:
                run: Callable[[], Awaitable[dict[str, Any]]] = getattr(bench, part.name.lower())
                figures |= await run()
            return figures | {"hub_resident_mib": house.resident_mib()}


def _reply_ms(exchange: Exchange) -> float:
    if exchange.reply_ms is None:
        raise Failure(f"The assistant did not answer {exchange.heard!r}.")
    return exchange.reply_ms


def _figures(name: str, times_ms: Sequence[float]) -> dict[str, Any]:
    if min(times_ms) < 0:
        raise Failure(f"{name} is negative, so the wrong sound or request was timed.")
    return {name: percentile(times_ms, 50), f"{name}_max": percentile(times_ms, 100)}
