"""Whatever a parser is given, it returns or raises the one error that its callers handle."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from roomtone_hub.channels.telegram.bot import Bot, TelegramError
from roomtone_hub.channels.telegram.updates import File
from roomtone_hub.config import load_config
from roomtone_hub.config.assistant import Model
from roomtone_hub.config.memory import Embeddings
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.endpoint import Endpoint, LlmFailed
from roomtone_hub.memory import embedding
from roomtone_hub.music import playlists, tags
from roomtone_hub.music.names import music_words
from roomtone_hub.support.toml_file import ConfigError
from roomtone_hub.training.importing import BadFile, read_conversations
from roomtone_protocols.wire import update
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.esp32 import settings as board
from roomtone_satellite.esp32.update import Updates
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.settings import SettingsFile
from tests.fuzz.kit import NESTED, made_of, quick, spoilt, spoilt_tables, toml_files

URL = "http://127.0.0.1:1"  # never dialled


class Service(httpx.MockTransport):
    def __init__(self):
        super().__init__(lambda _: httpx.Response(200, content=self.body))

    def answering(self, good):
        for self.body in [json.dumps(good), NESTED, *map(json.dumps, spoilt(good))]:
            yield


@pytest.fixture
def service(monkeypatch):
    service = Service()
    monkeypatch.setattr(httpx, "AsyncHTTPTransport", lambda: service)
    monkeypatch.setattr(
        embedding, "limited_client", lambda **_: httpx.AsyncClient(transport=service)
    )
    return service


async def test_telegrams_replies(service):
    bot, message = Bot(URL, "token"), {"message_id": 1, "date": 1, "chat": {"id": 1}, "text": "a"}
    file = File(file_id="a")
    news = {"ok": True, "result": [{"update_id": 1, "message": message}]}
    for good, call, is_accepted in [
        (news, lambda: bot.updates(1, 1), True),
        ({"ok": False, "parameters": {"retry_after": 1}}, lambda: bot.call("getMe"), False),
        ({"ok": True, "result": {"file_path": "a"}}, lambda: bot.download(file, 9999), True),
    ]:
        accepted = []
        for _ in service.answering(good):
            with suppress(TelegramError):
                await call()
                accepted.append(service.body)
        assert (json.dumps(good) in accepted) == is_accepted


async def test_an_llms_replies(service):
    endpoint = Endpoint(Model(url=URL, name="a"), httpx.AsyncClient(transport=service))
    for _ in service.answering({"choices": [{"message": {"content": "a", "reasoning": "b"}}]}):
        with suppress(LlmFailed):
            assert "".join([piece async for piece in endpoint.stream([], {}, 1)]).strip()


async def test_an_embedders_replies(service):
    endpoint = embedding.RemoteVectors(Embeddings(url=URL, name="a"))
    for _ in service.answering({"data": [{"index": 0, "embedding": [3.0, 4.0]}]}):
        with suppress(embedding.EmbeddingFailed):
            (vector,) = await endpoint.embed(["a"])
            assert vector @ vector == pytest.approx(1)


def test_the_config(tmp_path):
    good = {
        "data_dir": "data",
        "timezone": "UTC",
        "satellite": [{"room": "hall", "uri": "tcp://a:1"}],
        "speech": {"voice": "a"},
        "quiet_hours": {"between": "22:00-07:00"},
        "memory": {"embeddings": {"url": URL, "name": "a"}},
    }
    for text in toml_files(good):
        (tmp_path / "a.toml").write_text(text)
        with suppress(ConfigError):
            embeddings = load_config(tmp_path / "a.toml").memory.embeddings
            assert not embeddings or httpx.URL(embeddings.url).host


def test_a_satellites_settings(tmp_path):
    for text in toml_files({"wake_word": "alexa", "gain_db": 1, "button_pin": 4}):
        (tmp_path / "a.toml").write_text(text)
        with suppress(SetupError):
            assert -20 <= SettingsFile(tmp_path / "a.toml", {}).settings().gain_db <= 40


def test_a_boards_settings():
    good = dict.fromkeys(board.REQUIRED, "a") | board.DEFAULTS | {"pins": {"light": 48}}
    for given_settings in spoilt_tables(good):
        with suppress(ValueError):
            assert set(board.Settings(given_settings).pins.values()) <= set(board.USABLE_PINS)


def test_training_imports(tmp_path):
    good = {"messages": [{"role": "user", "content": [{"text": "a"}]}, {"from": "ai", "text": "b"}]}
    for text in [NESTED, *map(json.dumps, spoilt(good))]:
        (tmp_path / "a.json").write_text(text)
        with suppress(BadFile):
            assert any(read_conversations(tmp_path / "a.json"))


@quick
@given(made_of("[playlist]\n", "File1=", "Title1=", "#EXTINF:1", ",", '"', "\n", "\r", "a.mp3"))
def test_playlists(text):
    assert all(entry.location in text for entry in playlists.entries(text.encode()))


@quick
@given(made_of("/", " - ", "CD 1", "01", "1-", "²", "٣", "_", ", The"))
def test_the_paths_of_tracks(text):
    assert tags.by_path(
        Path(f"/music/a{text}.mp3"), Path("/music"), music_words(load_language())
    ).title.isprintable()


@quick
@given(st.booleans(), made_of("@", ":", "hub", "8721", "²", "-1", " ", "'"))
@example(False, "@hub:8721")
def test_invitations(by_broker, address):
    with suppress(ValueError):
        read = Invitation.parse(f"roomtone:{'mqtt:' * by_broker}{'a' * 96}{address}")
        assert vars(Invitation.parse(str(read))) == vars(read)


def test_an_offer_of_firmware_is_answered_and_stays_in_its_slot(tmp_path):
    slots = SimpleNamespace(running=tmp_path / "a", spare=f"{tmp_path}/b", on_trial=False)
    slots.running.mkdir()
    (slots.running / update.VERSION_FILE).write_text("1")
    good, endings = [["main.py", 1, hashlib.sha256(b"!").hexdigest()]], []
    for files in [good, [["main.py", 10**9, ""]], *spoilt(good)]:
        updates, answers = Updates(slots), []
        updates.receive(Event(update.OFFER, {"attempt": "x", "files": files}), answers.append)
        while answers[-1].type == update.ASK:
            assert len(answers) < 100
            updates.receive(Event(update.DATA, {"attempt": "x"}, b"!"), answers.append)
        endings.append(answers[-1].type)
    assert endings[0] == update.READY
    assert set(endings) == {update.READY, update.FAILED}
    assert {path.name for path in tmp_path.iterdir()} <= {"a", "b"}
