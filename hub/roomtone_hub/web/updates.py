"""Routes to update the firmware of ESP32 satellites."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, Base64Bytes, Field

from roomtone_hub.config.fields import Section
from roomtone_hub.satellites.own.updates import Updates
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.web.openapi import refusals
from roomtone_protocols.wire import update

MAX_BODY_BYTES = 2 * update.MAX_FIRMWARE_BYTES  # room for base64 and the paths


def _firmware(files: dict[str, bytes]) -> dict[str, bytes]:
    if not all(map(update.stays_in_slot, files)) or update.WAKE_WORD_FILE in files:
        raise ValueError("each path must be relative and in lower case, and not the wake word's")
    if sum(map(len, files.values())) > update.MAX_FIRMWARE_BYTES:
        raise ValueError(f"they come to more than {update.MAX_FIRMWARE_BYTES} bytes")
    if not files.get(update.VERSION_FILE, b"").replace(b"-", b"").isalnum():
        raise ValueError(f"`{update.VERSION_FILE}` must hold a name of letters and digits")
    return files


class FirmwareUpdate(Section):
    name: str
    files: Annotated[
        dict[str, Base64Bytes], Field(max_length=update.MAX_FILES), AfterValidator(_firmware)
    ]


def update_routes(switchboard: Switchboard) -> APIRouter:
    routes = APIRouter(max_body_size=MAX_BODY_BYTES)
    updates = Updates(switchboard)

    @routes.get("/firmware")
    async def firmware() -> dict[str, str | None]:
        """Give the firmware version of each connected ESP32, by name."""
        return {name: link.firmware for name, link in updates.boards().items()}

    @routes.post("/firmware", status_code=204, responses=refusals({409: "The update failed."}))
    async def install(wanted: FirmwareUpdate) -> None:
        """Update an ESP32, and answer once it has restarted and passed its trial."""
        await updates.install(wanted.name, wanted.files)

    return routes
