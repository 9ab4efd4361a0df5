"""Where the settings and the data are. This imports little, so that a client starts soon."""

from pathlib import Path

import platformdirs


def default_config_path() -> Path:
    return platformdirs.user_config_path("roomtone") / "config.toml"


def default_data_dir() -> Path:
    return platformdirs.user_data_path("roomtone")


def in_full(path: Path, config_folder: Path) -> Path:
    """A path as a config file means it. Raises `RuntimeError` for an unknown user's home."""
    return (config_folder / path.expanduser()).resolve()
