"""What `roomtone flash` does, for a board whose file system is a folder."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path

from protocols.wire.invitation import Invitation
from satellite_firmware.esp32.settings import FILE


def install(
    folder: Path, files: Mapping[str, bytes], invitation: Invitation, **settings: object
) -> None:
    own = {"invitation": str(invitation), "key": secrets.token_hex(32)}
    values = {"wifi_name": "Simulated", "wifi_password": "", **own, **settings}
    for name, content in {**files, FILE: json.dumps(values).encode()}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
