"""Loading plug-ins. One that fails is named and left out, and the others are loaded."""

import asyncio
import contextlib
import copy
import difflib
import logging
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from roomtone_hub.actions.hooks import GUARD, POINTS, Hook, LoadedHook
from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import RUN, Skill
from roomtone_hub.config import Config
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.home.connections import SERVICES
from roomtone_hub.language.language import Language
from roomtone_hub.plugins.connector import Connector, Followed
from roomtone_hub.plugins.finding import PluginSource, classes_in, find_sources
from roomtone_hub.plugins.proxy import PluginSkill, uncover_mixins
from roomtone_hub.support.plugin_thread import Broken, PluginThread
from roomtone_hub.understanding.plan import CHAT, family_of

log = logging.getLogger(__name__)

LOAD_WITHIN_S = 10

_ID = re.compile(r"[a-z][a-z0-9_]{0,39}")
_Line = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w", max_length=300)]


class _Attributes(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class _OfASkill(_Attributes):
    description: _Line
    examples: Annotated[list[_Line], Field(min_length=1, max_length=50)]
    model: type[BaseModel] = Field(alias="schema")
    within_s: Annotated[float, Field(gt=0, le=60)]


class _OfAHook(_Attributes):
    skills: list[str]


class _OfAConnector(_Attributes):
    every_s: Annotated[float, Field(ge=0.2, le=86_400)]


class Plugins:
    def __init__(self, config: Config, language: Language, registry: Registry) -> None:
        self._config, self._language, self._registry = config, language, registry
        self.threads: list[PluginThread] = []  # of all that loaded, and of all that did not
        self.connectors: list[Followed] = []
        self._ids: set[tuple[type, str]] = {(Connector, name) for name in SERVICES}
        taken = [*_built_in_ids(Skill), *(one.id for one in registry), family_of(RUN)]
        self._ids |= {(Skill, name) for name in [*taken, CHAT, "approval", "none"]}

    async def load(self) -> None:
        settings = self._config.plugins
        folder = settings.folder_in(self._config.data_dir)
        off = {name.removesuffix(".py") for name in settings.off}
        for source in await asyncio.to_thread(find_sources, folder, bool(settings.folder)):
            if source.name.removesuffix(".py") not in off:
                await self._load(source)
        self._check_what_hooks_watch(is_any_left_out=bool(off) or self._has_failures())
        ids = {id for _, id in self._ids}
        for unused in settings.settings.keys() - ids:
            hint = did_you_mean(unused, ids) or "."
            log.warning('No plug-in "%s" has loaded, so its settings do nothing%s', unused, hint)

    def close(self) -> None:
        for thread in self.threads:
            thread.close()

    def _has_failures(self) -> bool:
        return not all(thread.status().ok for thread in self.threads)

    def _check_what_hooks_watch(self, is_any_left_out: bool) -> None:
        """A guard of a misspelt skill would guard nothing, so it counts as one that has failed."""
        known, hooks = {id for kind, id in self._ids if kind is Skill}, self._registry.hooks.loaded
        for at, hook in enumerate(hooks):
            for name in sorted(hook.skills - known):
                hint = did_you_mean(name, known)
                if hint or not is_any_left_out:  # otherwise it may be that plug-in's
                    hook.thread.failed("Loading", f'its `skills` has the unknown "{name}"{hint}')
                    if GUARD in hook.methods:
                        hooks[at] = self._registry.hooks.broken_guard(hook.id, hook.thread)

    async def _load(self, source: PluginSource) -> None:
        thread = PluginThread(f"plug-in {source.name}")
        try:
            classes = await thread.call("Loading", source.load, classes_in, LOAD_WITHIN_S)
        except Broken:
            self.threads.append(thread)
            if source.may_guard:
                self._refuse_in_place_of(source, thread)
            return
        finally:
            thread.close()
        for kind in classes:
            await self._make(kind, source)

    async def _make(self, kind: type, source: PluginSource) -> None:
        self.threads.append(thread := PluginThread(f"plug-in {kind.__name__} ({source.name})"))
        make = partial(self._made, kind, thread, asyncio.get_running_loop())
        try:
            made = await thread.call("Loading", make, lambda made: made, LOAD_WITHIN_S)
        except Broken:
            thread.close()
            if issubclass(kind, Hook) and _is_meant_to_guard(kind):
                self._refuse_in_place_of(source, thread)
            return
        if isinstance(made, PluginSkill):
            self._registry.add(made)
        elif isinstance(made, LoadedHook):
            self._registry.hooks.loaded.append(made)
        else:
            self.connectors.append(made)
        self._ids.add((_base(kind), made.id))
        log.info("Loaded %s", thread.name)

    def _refuse_in_place_of(self, source: PluginSource, thread: PluginThread) -> None:
        hooks = self._registry.hooks
        hooks.loaded.append(hooks.broken_guard(Path(source.name).stem, thread))

    def _made(
        self, kind: Any, thread: PluginThread, loop: asyncio.AbstractEventLoop
    ) -> PluginSkill | LoadedHook | Followed:
        """This runs on the plug-in's thread, as even reading an attribute may run its code."""
        id = getattr(kind, "id", None)
        if type(id) is not str or not _ID.fullmatch(id):
            raise Broken('it needs an id of lower-case letters, digits and _, such as "bin_day"')
        if (_base(kind), id) in self._ids:
            raise Broken(f'its id "{id}" is taken')
        kind.settings = copy.deepcopy(self._config.plugins.settings.get(id, {}))
        thread.conceal(kind.settings)
        if issubclass(kind, Skill):
            uncover_mixins(kind)
        plugin = kind()
        if isinstance(plugin, Skill):
            _require(kind, "run")
            _attributes(_OfASkill, plugin)
            return PluginSkill(self._language, plugin, thread)
        if isinstance(plugin, Hook):
            for name in _misspelt_points(kind):
                raise Broken(f"no hook is called `{name}`{did_you_mean(name, POINTS)}")
            points = {one: getattr(plugin, one) for one in POINTS if _writes(kind, Hook, one)}
            if not points:
                raise Broken(f"it has none of the methods {', '.join(POINTS)}")
            return LoadedHook(id, thread, points, frozenset(_attributes(_OfAHook, plugin).skills))
        _require(kind, "devices", "apply")
        followed = Followed(id, plugin, thread, _attributes(_OfAConnector, plugin).every_s)
        plugin.refresh = partial(_set_soon, loop, followed.stale)
        return followed


def _attributes(wanted: type[_Attributes], plugin: object) -> Any:
    try:
        return wanted.model_validate(plugin)
    except ValidationError as error:
        first = error.errors()[0]
        raise Broken(f"its `{first['loc'][0]}` is wrong: {first['msg']}") from None


def _base(kind: type) -> type:
    return next(base for base in (Skill, Hook, Connector) if issubclass(kind, base))


def _writes(kind: type, base: type, method: str) -> bool:
    return getattr(kind, method) is not getattr(base, method)


def _misspelt_points(kind: type) -> list[str]:
    methods = (name for name in dir(kind) if callable(getattr(kind, name, None)))
    return [name for name in methods if name not in POINTS and _point_like(name)]


def _point_like(name: str) -> str | None:
    close = difflib.get_close_matches(name.lower(), POINTS, n=1, cutoff=0.85)
    return close[0] if close and not name.startswith("_") else None


def _is_meant_to_guard(kind: type) -> bool:
    return _writes(kind, Hook, GUARD) or GUARD in map(_point_like, _misspelt_points(kind))


def _require(kind: type, *methods: str) -> None:
    for method in methods:
        if not _writes(kind, _base(kind), method):
            raise Broken(f"it has no method `{method}`")


def _set_soon(loop: asyncio.AbstractEventLoop, event: asyncio.Event) -> None:
    with contextlib.suppress(RuntimeError):  # the hub has stopped
        loop.call_soon_threadsafe(event.set)


def _built_in_ids(base: type[Skill]) -> Iterator[str]:
    """Those of skills that this config leaves out too, so that no later setting causes a clash."""
    for kind in base.__subclasses__():
        if kind.__module__.startswith("roomtone_hub.skills.") and "id" in vars(kind):
            yield kind.id
        yield from _built_in_ids(kind)
