import asyncio
import os
import pty
import re
import signal
import subprocess
import sys
import termios
import time
from contextlib import asynccontextmanager

import pytest

from benchmarks.scripted_llm import Say
from roomtone_hub.channels.telegram.settings import SettingsFile
from roomtone_hub.store.tokens import PersonTokens
from tests.kit.fake_telegram import BOT, GROUP, SAM, STRANGER, TOKEN, Telegram
from tests.kit.quiet_hub import write_config
from tests.kit.rooms import until
from tests.kit.typed_house import PNG

QUESTION = "what is the capital of France"


class Terminal:
    def __init__(self, keyboard, process):
        self._keyboard, self.process, self._screen = keyboard, process, b""

    def read(self):
        try:
            self._screen += os.read(self._keyboard, 65536)
        except OSError:  # the program has ended
            asyncio.get_running_loop().remove_reader(self._keyboard)

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def hides_typing(self):
        return not termios.tcgetattr(self._keyboard)[3] & termios.ECHO

    async def shows(self, text):
        """Return what came before it, and go on from its end."""
        await until(lambda: text.encode() in self._screen, 60)
        before, _, self._screen = self._screen.partition(text.encode())
        return before.decode()


@asynccontextmanager
async def in_a_terminal(folder, *arguments):
    keyboard, its_end = pty.openpty()
    command = [sys.executable, "-m", "roomtone", *arguments, "--config", folder / "house.toml"]
    process = await asyncio.create_subprocess_exec(
        *command, stdin=its_end, stdout=its_end, stderr=its_end, start_new_session=True
    )
    os.close(its_end)
    terminal, loop = Terminal(keyboard, process), asyncio.get_running_loop()
    loop.add_reader(keyboard, terminal.read)
    try:
        yield terminal
    finally:
        loop.remove_reader(keyboard)
        if process.returncode is None:
            process.kill()
        await process.wait()
        os.close(keyboard)


@pytest.mark.real_time
async def test_a_chat_resumes_edits_cancels_and_attaches(house):
    await house.chat(QUESTION)
    (picture := house.folder / "my bike.png").write_bytes(PNG)
    async with in_a_terminal(house.folder, "chat") as terminal:
        assert "Paris." in await terminal.shows("/help lists")
        await terminal.shows("> ")
        terminal.type("on the lamp\x01turn \n")  # Ctrl-A goes to the start of the line
        await until(lambda: house.is_on("Lamp"))

        house.llm.talk = Say("Once upon a time, " * 100, word_s=0.1)
        terminal.type("tell me a story\n")
        await terminal.shows("Once upon")
        terminal.process.send_signal(signal.SIGINT)
        await until(lambda: house.llm.talks[-1].closed_at, 20)
        assert house.llm.talks[-1].was_cut
        await terminal.shows("> ")

        house.llm.talk = "A \x1b]0;title\x07 bicycle. The end."
        terminal.type(f"/picture {house.folder}/nothing.png\n")
        await terminal.shows("Cannot read")
        terminal.type(f"/picture '{picture}'\n")
        await terminal.shows("Attached")
        terminal.type("what is this\n")
        assert "\x1b]" not in await terminal.shows("The end.")
        assert any("image_url" in talk.prompt for talk in house.llm.talks)
        await terminal.shows("> ")
        terminal.type("\x04")
        assert await terminal.process.wait() == 0


@pytest.mark.real_time
async def test_a_piped_chat_as_a_person(house, roomtone, monkeypatch):
    monkeypatch.setenv("ROOMTONE_TOKEN", roomtone("token", "add", " Sam ").out.strip())
    typed = f"\ufeffturn on the lamp\r\n\r\n{QUESTION}".encode()
    ran = await asyncio.to_thread(roomtone, "chat", "--url", house.url, typed=typed)
    assert (ran.out.splitlines()[1:], house.is_on("Lamp")) == (["Paris."], True)
    assert await house.get("/chat/sessions") == []
    roomtone("token", "revoke", "SAM")
    assert "revoked" in (await asyncio.to_thread(roomtone, "chat", "hello")).failure
    monkeypatch.delenv("ROOMTONE_TOKEN")
    assert "needs a token" in roomtone("chat", "--url", house.url, "hello").failure


def test_tokens_are_listed_and_revoked_by_person(tmp_path, roomtone):
    write_config(tmp_path)
    sam, alex = (roomtone("token", "add", name).out.strip() for name in ("Sam", "alex"))
    assert re.findall(r"^\w+", roomtone("token", "list").out, re.M) == ["Person", "alex", "sam"]
    assert 'did you mean "sam"' in roomtone("token", "revoke", "samm").failure
    assert "no person's name" in roomtone("token", "add", "\x1b").failure
    roomtone("token", "revoke", "sam")
    tokens = PersonTokens(tmp_path / "data")
    assert (tokens.person_of(sam), tokens.person_of(alex)) == (None, "alex")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("data/tokens/*")} == {0o600}


def test_chat_and_tokens_need_only_the_base_install():
    code = "import sys, roomtone.commands.chat, roomtone.commands.token; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "fastapi", "starlette", "websockets", "mcp"} & set(loaded)


@pytest.mark.real_time
async def test_connecting_telegram_allows_only_the_chat_with_the_code(tmp_path, roomtone):
    write_config(tmp_path)
    file = SettingsFile(tmp_path / "data")
    async with Telegram(time.time) as telegram:
        connect = ("connect", "telegram", "--server", telegram.url)
        for typed, cause in (("hello", "not a bot's token"), (f"{TOKEN}x", "refused")):
            ran = await asyncio.to_thread(roomtone, *connect, typed=typed.encode())
            assert cause in ran.failure
        assert not file.path.exists()

        async with in_a_terminal(tmp_path, *connect, "--person", "Sam") as terminal:
            await until(terminal.hides_typing, 60)
            terminal.type(f"{TOKEN}\n")
            await terminal.shows(f"/start@{BOT} ")
            code = await terminal.shows("\r\n")
            for _ in range(150):
                telegram.write("/start 1234", STRANGER)
            telegram.write(f"/start {code}", SAM)
            telegram.write(f"/start {code}", GROUP, STRANGER)
            await terminal.shows("is allowed")
    assert [(chat.id, chat.person) for chat in file.load().chats] == [(SAM, "sam")]
    assert file.path.stat().st_mode & 0o777 == 0o600
    assert "sam" in roomtone("connect", "telegram", "--list").out
    assert "sam" not in roomtone("connect", "telegram", "--remove", str(SAM)).out
    roomtone("connect", "telegram", "--forget")
    assert not file.path.exists()
