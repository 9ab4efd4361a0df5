"""From timed exchanges to the figures of reply_time."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rapidfuzz.distance import Levenshtein

from benchmarks.clips import Recording
from benchmarks.report import percentile
from benchmarks.stock_satellite import Exchange
from roomtone_hub.language.language import load_language
from roomtone_hub.language.spoken_form import spoken_form

Steps = Sequence[Mapping[str, Any]]


@dataclass
class Turn:
    recording: Recording
    exchange: Exchange
    repeats_a_reply: bool  # so the hub may have had its speech cached
    trace: Mapping[str, Any] | None = None
    expected: Steps = ()  # none if that is not known

    @property
    def is_right(self) -> bool:
        return self.trace is not None and did_as_expected(self.trace, self.expected)


def started_at(trace: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(trace["started_at"])


def did_as_expected(trace: Mapping[str, Any], expected: Steps) -> bool:
    return trace["outcome"] in ("done", "asked") and does_as_expected(trace["steps"], expected)


def does_as_expected(steps: Steps, expected: Steps) -> bool:
    """Compare the fields that are expected. Two lights may be one step or two."""
    fields = sorted({name for step in expected for name in step} - {"targets"} | {"missing"})

    def effects(some: Steps) -> Counter[str]:
        return Counter(
            str([target, *(step.get(name) for name in fields)]).lower()
            for step in some
            for target in step.get("targets") or [None]
        )

    return effects(steps) == effects(expected)


def word_error_rate(said_and_heard: Iterable[tuple[str, str]]) -> float | None:
    """Case, punctuation and the spelling of numbers do not count."""
    pairs = [(_words(said), _words(heard)) for said, heard in said_and_heard if said]
    count = sum(len(said) for said, _ in pairs)
    return round(sum(Levenshtein.distance(*pair) for pair in pairs) / count, 4) if count else None


def figures_of(turns: Sequence[Turn]) -> dict[str, Any]:
    """Turns that were cut off, unanswered or wrong are counted, and left out of the times."""
    whole = [turn for turn in turns if not turn.exchange.cut_off]
    answered = [turn for turn in whole if turn.exchange.reply_ms is not None]
    timed = [turn for turn in answered if turn.is_right or not turn.expected]
    figures: dict[str, Any] = {
        "turns": len(turns),
        "cut_off": len(turns) - len(whole),
        "no_reply": len(whole) - len(answered),
        **_reply_times(timed),
        "word_error_rate": word_error_rate((t.recording.text, t.exchange.heard) for t in turns),
    }
    for name, repeated in (("first_time", False), ("repeated", True)):
        some = [turn for turn in timed if turn.repeats_a_reply == repeated]
        figures[name] = {"turns": len(some), **_reply_times(some)}
    if checked := [turn for turn in turns if turn.expected]:
        figures["actions_checked"] = len(checked)
        figures["actions_wrong"] = sum(not turn.is_right for turn in checked)
    return figures | {
        "cut_off_after": _cut_offs_by_kind(turns),
        "event_ms_p50": _medians([turn.exchange.events_ms for turn in timed]),
        "stage_ms_p50": _medians([turn.trace["timings_ms"] for turn in timed if turn.trace]),
    }


def _reply_times(turns: Sequence[Turn]) -> dict[str, int | None]:
    times = [turn.exchange.reply_ms or 0 for turn in turns]
    ranks = {f"reply_ms_p{rank}": percentile(times, rank) for rank in (50, 95)}
    return ranks | {"reply_ms_mean": round(sum(times) / len(times)) if times else None}


def _cut_offs_by_kind(turns: Sequence[Turn]) -> dict[str, float]:
    """Their share."""
    kinds: dict[str, list[bool]] = {}
    for turn in turns:
        if kind := turn.recording.label.get("before_pause"):
            kinds.setdefault(kind, []).append(turn.exchange.cut_off)
    return {kind: round(sum(cuts) / len(cuts), 3) for kind, cuts in kinds.items()}


def _medians(timings: Sequence[Mapping[str, float]]) -> dict[str, int | None]:
    stages = dict.fromkeys(stage for timing in timings for stage in timing)
    return {stage: percentile([t[stage] for t in timings if stage in t], 50) for stage in stages}


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['\u2019]", "", spoken_form(text, load_language()).lower()))
