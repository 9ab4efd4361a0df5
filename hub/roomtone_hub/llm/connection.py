"""The models of the config file, and those that `roomtone connect llm` saved."""

import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from roomtone_hub.config import Config
from roomtone_hub.config.assistant import Model
from roomtone_hub.store.private_files import lasting_secret, write_private
from roomtone_hub.support.errors import StartupError

_MODELS = TypeAdapter(list[Model])


def saved_model_file(config: Config) -> Path:
    return config.data_dir / "connections" / "llm.json"


def save_model(config: Config, model: Model) -> None:
    """It takes its roles from the models that were saved before, which keep their others."""
    entries = [_entry(model, model.roles)]
    for earlier in _saved(config):
        if roles := [role for role in earlier.roles if role not in model.roles]:
            entries.append(_entry(earlier, roles))
    write_private(saved_model_file(config), json.dumps(entries).encode())


def models_of(config: Config) -> list[Model]:
    """In the order in which they are tried."""
    return [*config.assistant.model, *_saved(config)]


def _saved(config: Config) -> list[Model]:
    file = saved_model_file(config)
    try:
        return _MODELS.validate_json(lasting_secret(file, bytes)) if file.exists() else []
    except ValidationError:
        raise StartupError(
            f"{file} is damaged. Run `roomtone connect llm --forget`, and connect again."
        ) from None


def _entry(model: Model, roles: list[str]) -> dict[str, object]:
    key = {"key": model.key.get_secret_value()} if model.key else {}
    return {**model.model_dump(exclude_defaults=True), "roles": roles, **key}
