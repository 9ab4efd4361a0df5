"""Where plug-ins come from: files in the owner's folder, and installed packages' entry points."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from roomtone_hub.actions.hooks import GUARD, Hook
from roomtone_hub.actions.skill import Skill
from roomtone_hub.plugins.connector import Connector
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.plugin_thread import Broken

KINDS = (Skill, Hook, Connector)
HOOKS_GROUP = "roomtone.hooks"
GROUPS = ("roomtone.skills", HOOKS_GROUP, "roomtone.connectors")
PACKAGE = "roomtone_plugins"  # the folder's, so that no file in it can hide a library


class PluginSource(NamedTuple):
    name: str
    load: Callable[[], object]  # gives a module or a class
    may_guard: bool  # judged without running it, for when it cannot be loaded


def find_sources(folder: Path, must_exist: bool) -> list[PluginSource]:
    """Nothing is imported yet."""
    try:
        paths = sorted(folder.iterdir()) if must_exist or folder.exists() else []
    except OSError as error:
        raise StartupError(
            f"Cannot read the plug-in folder {folder}: {error.strerror}. Make it, or change"
            " `folder` under [plugins]."
        ) from None
    for name in [name for name in sys.modules if name.partition(".")[0] == PACKAGE]:
        del sys.modules[name]
    sys.modules[PACKAGE] = package = ModuleType(PACKAGE)
    package.__path__ = [str(folder)]
    every = entry_points()
    installed = [
        PluginSource(entry.name, entry.load, entry.group == HOOKS_GROUP)
        for group in GROUPS
        for entry in sorted(every.select(group=group), key=lambda entry: entry.name)
    ]
    return [*_files(paths), *installed]


def classes_in(loaded: object) -> list[type]:
    """The plug-ins that it defines. A class with no id that others extend is only their base."""
    if isinstance(loaded, ModuleType):
        own = f"{loaded.__name__}."
        found = [one for one in vars(loaded).values() if isinstance(one, type)]
        found = [one for one in found if f"{one.__module__}.".startswith(own)]
    else:
        found = [loaded] if isinstance(loaded, type) else []
    classes = [one for one in dict.fromkeys(found) if issubclass(one, KINDS)]
    if not classes:
        raise Broken("it defines no Skill, Hook or Connector; a helper's name must start with _")
    return [one for one in classes if hasattr(one, "id") or not one.__subclasses__()]


def _files(paths: list[Path]) -> Iterator[PluginSource]:
    for path in paths:
        file = path / "__init__.py" if path.is_dir() else path
        is_code = file.suffix.lower() == ".py" and (file is path or file.exists())
        if is_code and not path.name.startswith(("_", ".")):
            files = [path] if file is path else path.rglob("*.py")
            yield PluginSource(
                path.name, partial(_imported, path.stem, file), any(map(_guards, files))
            )


def _guards(file: Path) -> bool:
    try:
        return GUARD.encode() in file.read_bytes().replace(b"\0", b"")  # UTF-16 has those
    except OSError:
        return True  # it may


def _imported(stem: str, file: Path) -> ModuleType:
    name = f"{PACKAGE}.{stem.replace('.', '_')}"
    if name in sys.modules:  # another plug-in has imported it
        return sys.modules[name]
    spec = spec_from_file_location(name, file)
    if not spec or not spec.loader:
        raise Broken("its name must end in .py, in lower case")
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
