"""What stays while the hub is built again with new settings."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from roomtone_hub.config import Config
from roomtone_hub.home.devices import State
from roomtone_hub.settings.settings import Settings
from roomtone_hub.speech.loaded_models import LoadedModels
from roomtone_hub.store.data_folder import owning_data_folder
from roomtone_hub.web.removed import Removal
from roomtone_hub.web.server import ApiServer


@dataclass
class Lasting:
    server: ApiServer
    settings: Settings | None = None  # without them, the hub cannot be changed while it runs
    models: LoadedModels = field(default_factory=LoadedModels)
    removals: dict[str, Removal] = field(default_factory=dict)
    pretend_states: dict[str, State] = field(default_factory=dict)


@asynccontextmanager
async def lasting_parts(config: Config) -> AsyncIterator[Lasting]:
    with owning_data_folder(config.data_dir):
        async with ApiServer.running(config.data_dir) as server:
            yield Lasting(server)
