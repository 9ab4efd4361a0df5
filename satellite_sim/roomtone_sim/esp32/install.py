"""What `roomtone flash` does, for a board whose file system is a folder."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.esp32.settings import FILE


@dataclass(frozen=True)
class Firmware:
    files: Mapping[str, bytes]  # as source, since this computer cannot run the chip's code
    settings: Mapping[str, object] = field(default_factory=dict)
    with_sensors: bool = False  # a real hub would keep their made-up readings for ever

    def install(self, folder: Path, invitation: Invitation) -> None:
        own = {"invitation": str(invitation), "key": secrets.token_hex(32)}
        values = {"wifi_name": "Simulated", "wifi_password": "", **own, **self.settings}
        for name, content in {**self.files, FILE: json.dumps(values).encode()}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
