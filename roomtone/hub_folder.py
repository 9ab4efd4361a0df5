"""Finding a running hub's data folder, which has its address and its token."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from roomtone_hub.support.paths import default_config_path, default_data_dir, in_full
from roomtone_hub.support.toml_file import ConfigError, read_toml
from roomtone_hub.web.access import ADDRESS_FILE


class HasDataDir(Protocol):
    @property
    def data_dir(self) -> Path: ...


class _Folder(NamedTuple):
    data_dir: Path


def hub_folder(config_file: Path | None) -> HasDataDir:
    """Checking a whole config slows every command, so that is done only if no hub is found."""
    with suppress(ConfigError, OSError, RuntimeError, ValueError):
        if (folder := _data_dir(config_file)) and (folder / ADDRESS_FILE).exists():
            return _Folder(folder)
    from roomtone_hub.config import load_config

    return load_config(config_file)


def _data_dir(config_file: Path | None) -> Path | None:
    file = config_file or default_config_path()
    if not file.is_file():  # a pipe can be read only once
        return None if config_file or file.exists() else default_data_dir()
    match read_toml(file).get("data_dir"):
        case None:
            return default_data_dir()
        case str(written) if written.strip():
            return in_full(Path(written), file.absolute().parent)
    return None
