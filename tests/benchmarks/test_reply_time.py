"""The stopwatch is checked against a hub whose every delay is known."""

import asyncio
import contextlib
import json

import numpy as np
import pytest
from wyoming.audio import AudioStop

from benchmarks.__main__ import main
from benchmarks.clips import Recording, load_recordings
from benchmarks.reply_time import converse, posing
from benchmarks.report import report
from benchmarks.scoring import does_as_expected, figures_of, word_error_rate
from roomtone.errors import Failure
from roomtone_models.audio import RATE, Audio, from_float, level_db
from roomtone_models.audio_file import write_wav
from roomtone_protocols.connection import Connection
from roomtone_protocols.pcm import audio_chunk, audio_start
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wyoming_peer import WyomingPeer
from roomtone_sim.people import Clip
from roomtone_sim.sound import silence

CHUNK_MS = 32


def hum(seconds):
    return (0.3 * np.sin(np.arange(round(seconds * RATE)))).astype(np.float32)


def words(seconds):
    return Clip.of(np.concatenate([silence(0.2), hum(seconds), silence(0.7)]))


class KnownHub:
    """Waits out 320 ms of silence, thinks for 200 ms, and replies with 100 ms of silence first."""

    def __init__(self, replies=True, chimes=False):
        self.replies, self.chimes = replies, chimes
        self.turn_ends, self.played = [], 0

    async def serve(self, port):
        with contextlib.closing(await Connection.dial("127.0.0.1", port)) as link:
            link.send(Event("run-satellite"))
            while True:
                kind = (await link.receive()).type
                self.played += kind == "played"
                if kind == "run-pipeline":
                    await self.take_turn(link)

    async def take_turn(self, link):
        if self.chimes:
            self.play(link, hum(0.1))
        quiet_ms = -np.inf
        while quiet_ms < 320:
            if (event := await link.receive()).type == "audio-chunk":
                is_speech = level_db(np.frombuffer(event.payload, np.int16)) > -50
                quiet_ms = 0 if is_speech else quiet_ms + CHUNK_MS
        self.turn_ends.append(asyncio.get_running_loop().time())
        link.send(Event("voice-stopped"))
        await asyncio.sleep(0.2)
        link.send(Event("transcript", {"text": "Set it to 20%."}))
        if self.replies:
            link.send(Event("synthesize", {"text": "Done."}))
            self.play(link, silence(0.1), hum(0.5))

    def play(self, link, *waves):
        chunks = [audio_chunk(from_float(wave), RATE) for wave in waves]
        for event in (audio_start(RATE), *chunks, AudioStop()):
            WyomingPeer(link).send(event)


async def measure(hub, clips, rooms=1):
    recordings = [Recording(clip, {"text": "set it to twenty percent"}) for clip in clips]
    async with posing(rooms) as satellites, asyncio.TaskGroup() as tasks:
        links = [tasks.create_task(hub.serve(satellite.port)) for satellite in satellites]
        turns = await converse(satellites, recordings)
        for link in links:
            link.cancel()
    return figures_of(turns)


@pytest.mark.parametrize("chimes", [False, True])
async def test_the_time_runs_from_the_end_of_speech_to_the_first_sound_of_the_reply(chimes):
    hub = KnownHub(chimes=chimes)
    figures = await measure(hub, [words(1), words(1.37), words(0.6)])
    assert 620 <= figures["reply_ms_p50"] <= figures["reply_ms_p95"] <= 620 + CHUNK_MS
    events = figures["event_ms_p50"]
    assert events["transcript"] - events["voice-stopped"] == pytest.approx(200, abs=1)
    assert (figures["first_time"]["turns"], figures["repeated"]["turns"]) == (1, 2)
    assert (figures["cut_off"], figures["word_error_rate"], hub.played) == (0, 0, 3)


async def test_rooms_stop_speaking_together():
    hub = KnownHub()
    figures = await measure(hub, [words(0.5), words(1), words(2)], rooms=3)
    assert figures["first_time"]["turns"] == 3
    assert np.ptp(hub.turn_ends) <= CHUNK_MS / 1000


@pytest.mark.parametrize(("pause_s", "cut_off"), [(0.25, 0), (0.4, 1)])
async def test_a_turn_that_is_cut_off_is_counted_and_not_timed(pause_s, cut_off):
    figures = await measure(KnownHub(), [words(1).then(words(1), pause_s)])
    assert (figures["cut_off"], figures["reply_ms_p50"] is None) == (cut_off, bool(cut_off))


async def test_no_reply_is_counted_and_not_timed():
    figures = await measure(KnownHub(replies=False), [words(1)])
    assert (figures["no_reply"], figures["reply_ms_p50"]) == (1, None)


def test_word_errors_are_counted_over_all_words():
    pairs = [("turn on the lamp", "Turn off lamp!"), ("what's twenty one", "Whats 21?"), ("up", "")]
    assert word_error_rate([*pairs, ("", "a clip with no text")]) == 3 / 8


def test_an_action_is_right_only_if_it_does_all_that_was_asked_and_no_more():
    both = {"intent": "lights.set", "targets": ["A", "B"], "percent": 20}
    assert does_as_expected([both | {"targets": ["B"]}, both | {"targets": ["A"]}], [both])
    for change in ({"percent": 2}, {"targets": ["A"]}, {"intent": "lights.on"}, {"missing": "x"}):
        assert not does_as_expected([both | change], [both])
    assert not does_as_expected([both, {"intent": "timer.set"}], [both])
    assert not does_as_expected([], [both])


def test_a_late_click_is_not_speech_and_a_pause_is_exact(tmp_path):
    click = np.concatenate([words(1).wave, hum(0.01)])
    write_wav(tmp_path / "click.wav", Audio(from_float(click), RATE))
    write_wav(tmp_path / "half.wav", Audio(from_float(words(1).wave), RATE))
    labels = [
        {"file": "click.wav", "speech_before": 1.3},
        {"file": "half.wav", "file2": "half.wav"},
    ]
    (tmp_path / "labels.jsonl").write_text("\r\n".join(map(json.dumps, labels)), "utf-8-sig")
    ends = [each.clip.speech.stop / RATE for each in load_recordings(tmp_path, pause_s=0.9)]
    assert ends == pytest.approx([1.2, 3.1])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("{", "line 1"),
        ('{"file": "gone.wav", "set": "home"}', "gone.wav"),
        ('{"file": "a.wav", "set": "words"}', "sets are: words"),
    ],
)
def test_a_bad_folder_is_explained(tmp_path, labels, message):
    (tmp_path / "labels.jsonl").write_text(labels)
    with pytest.raises(Failure, match=message):
        load_recordings(tmp_path, "home")


def test_mistakes_on_the_command_line_get_a_message(tmp_path):
    with pytest.raises(SystemExit, match="reply_time,own_link"):
        main(["speed"])
    with pytest.raises(SystemExit, match=r"labels\.jsonl"):
        main(["reply_time", "--data", str(tmp_path)])


def test_a_report_is_a_table_and_then_one_line_of_json(capsys):
    report("[bold]", {"missed": np.float32(0.5), "by": {"ear": 3}}, {"by.ear": "<= 3"})
    *table, last = capsys.readouterr().out.splitlines()
    assert json.loads(last) == {"missed": 0.5, "by": {"ear": 3}}
    assert "[bold]" in table[0]
    assert any("by.ear" in row and "<= 3" in row for row in table)


@pytest.mark.parametrize(("value", "target"), [(3, "< 3"), (1, "0"), (-26, ">= -25"), (None, "0")])
def test_a_missed_target_fails_the_benchmark(capsys, value, target):
    with pytest.raises(SystemExit, match=r"^1$"):
        report("", {"figure": value}, {"figure": target})

    *table, last = capsys.readouterr().out.splitlines()
    assert json.loads(last) == {"figure": value}
    assert any("missed" in row for row in table)


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ([], {"own_link_later_ms": 30, "tv_right": 0.5}),
        (["--no-tv"], {"own_link_later_ms": 30}),
        (["--no-own-link"], {"tv_right": 0.5}),
        (["--rooms", "2"], {}),
    ],
)
def test_our_own_link_and_the_tv_stand_beside_the_stock_link(
    tmp_path, monkeypatch, capsys, options, extra
):
    (folder := tmp_path / "commands").mkdir()
    write_wav(folder / "a.wav", Audio(from_float(words(1).wave), RATE))
    (folder / "labels.jsonl").write_text('{"file": "a.wav", "set": "home"}\n' * 2)

    async def stock(recordings, rooms, language, speed):
        return {"reply_ms_mean": 400}

    async def own(clips):
        assert len(clips) == 2
        return {"reply_ms_mean": 430}

    monkeypatch.setattr("benchmarks.reply_time.time_own_hub", stock)
    monkeypatch.setattr("benchmarks.own_link.measure", own)
    monkeypatch.setattr("benchmarks.tv.measure", lambda data, limit: {"tv_right": 0.5})
    with pytest.raises(SystemExit, match="1" if extra else "0"):  # both extras miss their targets
        main(["reply_time", "--data", str(tmp_path), *options])

    figures = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert {k: v for k, v in figures.items() if k in ("own_link_later_ms", "tv_right")} == extra


@pytest.mark.parametrize(("rooms", "peer_ms", "status"), [(1, 1800, 0), (1, 1790, 1), (2, 1800, 1)])
def test_the_headline_is_held_to_its_target(tmp_path, monkeypatch, rooms, peer_ms, status):
    write_wav(tmp_path / "a.wav", Audio(from_float(words(1).wave), RATE))
    (tmp_path / "labels.jsonl").write_text('{"file": "a.wav"}\n' * 2)

    async def ours(*_):
        return {"reply_ms_mean": 300}

    monkeypatch.setattr("benchmarks.reply_time.time_own_hub", ours)
    with pytest.raises(SystemExit, match=f"^{status}$"):
        main(["reply_time", f"--clips={tmp_path}", f"--rooms={rooms}", f"--peer-ms={peer_ms}"])
