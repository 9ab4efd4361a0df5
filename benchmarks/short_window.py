"""Whether Whisper's short window costs a model any words, on commands and on 20 s of speech.

Each model hears the same audio in the short window and in the usual 30 s, with no hint. Commands
are cut to their speech, and scored against their text, as are four synthetic messages of about
20 s. LibriSpeech's longest readings have no text here, so `readings_differ` counts the short
window's word errors against what the same model hears in the full one.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import typer

from benchmarks.clips import load_recordings
from benchmarks.report import report
from benchmarks.scoring import word_error_rate
from benchmarks.staging import DataFolder, Limit, spread, words_of
from roomtone_hub.speech.local_engines import THREADS
from roomtone_models.audio import RATE, Samples, from_float
from roomtone_models.whisper import Whisper
from roomtone_sim.people import Person

MODELS = ("tiny.en", "base.en", "small.en", "base")
READINGS = 8
MESSAGES = (
    "Tell everyone that I will be home late tonight because the trains have stopped again. There "
    "is soup in the fridge and bread in the cupboard by the window. Somebody needs to walk the dog "
    "before it gets dark, and please take the washing off the line if it looks like rain. "
    "My phone is nearly flat, so do not worry if I fail to answer, and there is no need for "
    "anyone to wait up for me.",
    "I am trying to work out what is wrong with the plant in the hall. The leaves have turned "
    "yellow at the edges and some of them have fallen off. I water it every few days and it gets "
    "a little sun in the morning. Should I move it somewhere warmer or give it a larger pot? "
    "It was a present from my sister, who is coming to visit next month, and I would hate for "
    "her to see it like this.",
    "Remember that the spare key for the shed is under the blue bucket behind the garage. The "
    "lock sticks in wet weather, so you have to lift the door a little while you turn it. The "
    "ladder is at the back on the left, behind the garden chairs and the old tins of paint. "
    "If the neighbours ask to borrow anything they are welcome to it, as long as they bring it "
    "back before the weekend.",
    "We are planning a trip to the coast with the children and my mother, who cannot walk very "
    "far. We would like a quiet beach, a place to eat nearby and something to do indoors if the "
    "weather is bad. What should we think about before we choose where to stay for the week? "
    "We will probably go by car, although the train would be easier if there were a station "
    "close to the sea.",
)

app = typer.Typer(add_completion=False)


class Said(NamedTuple):
    samples: Samples
    text: str


@app.command(help=__doc__)
def short_window(
    data: DataFolder,
    model: Annotated[list[str] | None, typer.Option(help="Only this. Repeatable.")] = None,
    limit: Limit = None,
) -> None:
    recordings = spread(load_recordings(data / "commands", "home"), limit)
    commands = [Said(from_float(words_of(each).trimmed().wave), each.text) for each in recordings]
    messages = [Said(from_float(Person().saying(text).wave), text) for text in MESSAGES[:limit]]
    readers = load_recordings(data / "negatives", "librispeech")
    by_length = sorted((from_float(each.clip.wave) for each in readers), key=len, reverse=True)
    readings = by_length[:READINGS][:limit]
    figures: dict[str, Any] = {
        "message_s": [round(len(each.samples) / RATE) for each in messages],
        "reading_s": [round(len(each) / RATE) for each in readings],
    }
    for name in model or MODELS:
        figures[name] = _measure(Whisper(name, THREADS), commands, messages, readings)
    report("Whisper's short window", figures, {})


def _measure(
    whisper: Whisper, commands: list[Said], messages: list[Said], readings: list[Samples]
) -> dict[str, Any]:
    ways = {"short": whisper.transcribe, "full": whisper.transcribe_in_full_window}
    figures: dict[str, Any] = {
        window: {"commands": _score(hear, commands), "messages": _score(hear, messages)}
        for window, hear in ways.items()
    }
    heard = [(ways["full"](each), ways["short"](each)) for each in readings]
    return figures | {"readings_differ": word_error_rate(heard)}


def _score(transcribe: Callable[[Samples], str], clips: Sequence[Said]) -> dict[str, Any]:
    pairs, times_ms = [], []
    for samples, text in clips:
        began = time.perf_counter()
        pairs.append((text, transcribe(samples)))
        times_ms.append(1000 * (time.perf_counter() - began))
    return {"word_error_rate": word_error_rate(pairs), "ms_p50": round(statistics.median(times_ms))}
