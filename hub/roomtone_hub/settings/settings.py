"""Making a change, taking it back, and following what is changed by hand.

A change is validated, its models are loaded, its files are written, and the hub is built again.
If that hub does not start, the files are put back and the last good one is built.
"""

import asyncio
import codecs
import logging
import re
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol, TypeVar

from roomtone_hub.actions.pin import Pin
from roomtone_hub.config import Config
from roomtone_hub.config.file import parse_config
from roomtone_hub.settings import files
from roomtone_hub.settings.change import Change, Edit
from roomtone_hub.settings.edits import edited
from roomtone_hub.settings.guards import lifted_guards, require_pin
from roomtone_hub.settings.refusals import Outdated, Refused
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Status
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.toml_file import ConfigError

log = logging.getLogger(__name__)

Result = TypeVar("Result")

LOOK_EVERY_S = 1
MOST_KEPT = 20  # changes that can be taken back
CONFIG_FILE = "Config file"  # its name among the parts of the hub
NEW_FILE = """\
# Roomtone's settings. Change them here or on the hub's page: a running hub follows both.
# docs/reference/config.md lists every key.

"""


class Rebuilder(Protocol):
    @property
    def pin(self) -> Pin: ...

    async def prepare(self, config: Config, replaced: Collection[Path]) -> None:
        """Do what is slow while the present hub still answers. Raises `Refused`."""

    async def rebuild(
        self, config: Config, write: Callable[[], None], put_back: Callable[[], None]
    ) -> None:
        """Call `write` while no hub runs. Raises `Refused`, once the last good hub is back."""


@dataclass(frozen=True)
class Applied:
    summary: str
    undoing: Change = field(repr=False)
    configs: tuple[bytes | None, bytes | None] = field(repr=False)  # before and after
    written: files.Contents = field(repr=False)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    at: float = field(default_factory=time.time)


def _text_of(content: bytes) -> str:
    """The config's reader takes a lone CR for the end of a line, and TOML does not."""
    return re.sub("\r(?!\n)", "\n", content.decode("utf-8-sig"))


class Settings:
    """It outlives the hubs that it has built."""

    def __init__(self, file: Path, rebuilder: Rebuilder) -> None:
        """This reads the file, and raises `ConfigError`."""
        self.file, self._rebuilder = file, rebuilder
        self._good = files.read(file)
        self.config = self._parse(self._good)
        self._logins = files.logins(self.config.data_dir)  # those that are in use
        self.history: deque[Applied] = deque(maxlen=MOST_KEPT)
        self.problem = ""  # with what was changed by hand
        self.revision, self.is_applying = 0, False
        self.tasks, self._one_at_a_time = Tasks(), asyncio.Lock()

    @property
    def text(self) -> str:
        """That of the config which is in use."""
        return _text_of(self._good or b"")

    def news(self) -> dict[str, object]:
        return {
            "revision": self.revision,
            "is_applying": self.is_applying,
            "is_new": self._good is None,
            "problem": self.problem,
        }

    def status(self) -> Status:
        return Status(CONFIG_FILE, not self.problem, self.problem or "The hub follows it.")

    async def preview(self, change: Change) -> tuple[Config, Config]:
        """The config as it is in use, and as it would be. Raises `Refused`."""
        async with self._one_at_a_time:
            return self.config, (await asyncio.to_thread(self._draft, change, None))[-1]

    async def apply(self, change: Change, pin: str = "") -> str | None:
        """Return the id that takes it back, if it changed anything. Raises `Refused`."""
        return await self._to_the_end(lambda: self._apply(change, pin))

    async def undo(self, id_: str, pin: str = "") -> str:
        """Return what was done, in words."""
        return await self._to_the_end(lambda: self._undo(id_, pin))

    async def keep_following(self) -> NoReturn:
        """An editor may save in steps, so the files must be the same at two looks."""
        last = tried = None
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            async with self._one_at_a_time:
                with suppress(Refused):  # unreadable, for now
                    earlier, last = last, await asyncio.to_thread(self._look)
                    if last == (self._good, self._logins):
                        tried, self.problem = None, ""
                    elif last == earlier and (last, self.revision) != tried:
                        tried = last, self.revision
                        await self._follow(*last)

    async def _follow(self, content: bytes | None, logins: files.Contents) -> None:
        try:
            self._check_not_lost(content)
            config = await asyncio.to_thread(self._parse, content)
            if (config, logins) != (self.config, self._logins):
                await self._switch(config)
            self._good, self.problem = content, ""
            self.revision += 1
        except StartupError as error:
            # The line that a syntax error quotes may hold a secret.
            why = re.sub(r"\n {4}.*\n", ". ", str(error))
            self.problem = (
                f"The hub keeps its last good settings until this is mended. {self._tidied(why)}"
            )
            log.error("%s", self.problem)

    async def _to_the_end(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Even if the caller goes away."""

        async def alone() -> Result | Refused:
            try:
                async with self._one_at_a_time:
                    return await work()
            except StartupError as error:
                return error if isinstance(error, Refused) else Refused(str(error))

        result = await asyncio.shield(self.tasks.start(alone()))
        if isinstance(result, Refused):
            raise result
        return result

    async def _undo(self, id_: str, pin: str) -> str:
        applied = next((one for one in self.history if one.id == id_), None)
        if not applied:
            raise Outdated("That was taken back already, or is too long ago.")
        now = await asyncio.to_thread(files.contents, applied.written)
        if files.as_settings(now) != files.as_settings(applied.written):
            raise Outdated("That has been changed again since. Take back the later change first.")
        await self._apply(applied.undoing, pin, applied.configs)
        self.history.remove(applied)
        return applied.undoing.summary

    async def _apply(
        self,
        change: Change,
        pin: str,
        back_to: tuple[bytes | None, bytes | None] | None = None,
    ) -> str | None:
        before, after, undoing, config = await asyncio.to_thread(self._draft, change, back_to)
        lifted = await asyncio.to_thread(lambda: next(lifted_guards(self.config, config), ""))
        if reason := change.pin_reason or lifted:
            await require_pin(self._rebuilder.pin, pin, reason)
        earlier = await asyncio.to_thread(files.contents, change.files)

        def save() -> None:
            if after != before:
                files.replace_config(self.file, before, after)

        def put_back() -> None:
            files.put(earlier)
            with suppress(Outdated):  # the newer edit by hand stays
                if after != before:
                    files.replace_config(self.file, after, before)

        if change.rebuilds and (config != self.config or change.files):
            try:
                await self._switch(config, change.files, save, change.write, put_back)
            except Refused as why:
                raise type(why)(self._about_the_form(why, change)) from None
        else:
            await asyncio.to_thread(save)
            await asyncio.to_thread(change.write)
        self._good, self.problem = after, "" if change.rebuilds else self.problem
        written = await asyncio.to_thread(files.contents, change.files)
        self.revision += 1
        if back_to or (written == earlier and (after == before or not change.edits)):
            return None
        summary, write = f"Taken back: {change.summary}", partial(files.put, earlier)
        back = replace(change, summary=summary, edits=undoing, write=write)
        self.history.appendleft(applied := Applied(change.summary, back, (before, after), written))
        return applied.id

    def _draft(
        self, change: Change, back_to: tuple[bytes | None, bytes | None] | None
    ) -> tuple[bytes | None, bytes | None, list[Edit], Config]:
        """The file as it is and as it would be, the edits that lead back, and its meaning."""
        before, undoing = files.read(self.file), list[Edit]()
        if not change.rebuilds:
            return self._good, self._good, undoing, self.config
        self._check_not_lost(before)
        if before != self._good:
            try:
                self._parse(before)
            except ConfigError:
                raise Outdated(f"{self.file} has a mistake in it. Mend that first.") from None
        if back_to and before == back_to[1] and back_to[0] is not None:
            after = back_to[0]  # to the letter
        else:
            text = NEW_FILE if before is None else _text_of(before)
            for edit in change.edits:
                text, back = edited(text, edit)
                undoing.insert(0, back)
            has_mark = before and before.startswith(codecs.BOM_UTF8)
            after = text.encode("utf-8-sig" if has_mark else "utf-8")
        try:
            return before, after, undoing, self._parse(after)
        except ConfigError as error:
            raise Refused(self._about_the_form(error, change)) from None

    async def _switch(
        self,
        config: Config,
        replaced: Collection[Path] = (),
        save: Callable[[], None] = lambda: None,
        write: Callable[[], None] = lambda: None,
        put_back: Callable[[], None] = lambda: None,
    ) -> None:
        if config.data_dir != self.config.data_dir:
            raise Refused("A new data_dir is taken only at a start. Restart the hub.")
        self.is_applying = True
        try:
            await self._rebuilder.prepare(config, replaced)
            await asyncio.to_thread(save)
            await self._rebuilder.rebuild(config, write, put_back)
            self.config = config
            self._logins = await asyncio.to_thread(files.logins, config.data_dir)
            log.info("The new settings are in use")
        finally:
            self.is_applying = False

    def _check_not_lost(self, content: bytes | None) -> None:
        """A save that failed must not take every guard away."""
        if self._good and not content:
            raise Outdated(f"{self.file} is gone or empty. Put it back, or restart the hub.")

    def _parse(self, content: bytes | None) -> Config:
        return parse_config(content or b"", self.file)

    def _look(self) -> tuple[bytes | None, files.Contents]:
        return files.read(self.file), files.logins(self.config.data_dir)

    def _about_the_form(self, error: StartupError, change: Change) -> str:
        """Whoever filled in a form knows which entry it was, but not what else it would break."""
        keys = "|".join(re.escape(one.key) for one in change.edits if one.value is not None)
        mistakes = str(error).replace(f"{self.file}: ", "")
        return self._tidied(
            re.sub(rf"(?m)^(\[\[({keys})\]\] number \d+[,:]|({keys}):) ", "", mistakes)
        )

    def _tidied(self, mistakes: str) -> str:
        """One paragraph, which names the file at most once."""
        sentences = re.sub(r'(?m)(?<![.?])(?<!\?")$', ".", mistakes)
        return sentences.replace(f"\n{self.file}: ", " ").replace("\n", " ")
