"""Paired satellites and open invitations. Only hashes of keys and secrets are kept."""

import sqlite3
from dataclasses import dataclass

from roomtone_hub.store.database import Database
from roomtone_hub.store.revoked import Revoked


@dataclass(frozen=True)
class PairedSatellite:
    key_hash: str
    name: str
    room: str
    volume: int
    temporary: bool = False  # never stored


@dataclass(frozen=True)
class OpenInvitation:
    secret_hash: str
    room: str
    name: str | None
    expires_at: float  # Unix time, as it outlives the process
    temporary: bool = False  # never stored


class SatelliteStore:
    def __init__(self, database: Database) -> None:
        self._database, self._revoked = database, Revoked(database.folder)

    async def devices(self) -> list[PairedSatellite]:
        def read(sqlite: sqlite3.Connection) -> list[PairedSatellite]:
            rows = sqlite.execute("SELECT * FROM satellites")
            return [PairedSatellite(**row) for row in rows if row["key_hash"] not in self._revoked]

        return await self._database.transaction(read)

    async def invitations(self) -> list[OpenInvitation]:
        rows = await self._database.execute("SELECT * FROM invitations")
        return [OpenInvitation(**row) for row in rows]

    async def save_invitation(self, invitation: OpenInvitation, now: float) -> None:
        """Store an invitation, and drop those that have expired."""

        def save(sqlite: sqlite3.Connection) -> None:
            sqlite.execute("DELETE FROM invitations WHERE expires_at <= ?", [now])
            sqlite.execute(
                "INSERT INTO invitations VALUES (:secret_hash, :room, :name, :expires_at)",
                vars(invitation),
            )

        if not invitation.temporary:
            await self._database.transaction(save)

    async def save_device(
        self, device: PairedSatellite, using_up: OpenInvitation | None = None
    ) -> None:
        """Store a device and use up its invitation: both or neither."""

        def save(sqlite: sqlite3.Connection) -> None:
            sqlite.execute(
                "REPLACE INTO satellites VALUES (:key_hash, :name, :room, :volume)", vars(device)
            )
            if using_up:
                self._revoked.discard(device.key_hash)
                sqlite.execute(
                    "DELETE FROM invitations WHERE secret_hash = ?", [using_up.secret_hash]
                )

        if not device.temporary:
            await self._database.transaction(save)

    async def delete_device(self, device: PairedSatellite) -> None:
        """If the disk is so full that this raises, it is still done once there is room."""

        def delete(sqlite: sqlite3.Connection) -> None:
            self._revoked.add(device.key_hash)
            sqlite.execute("DELETE FROM satellites WHERE key_hash = ?", [device.key_hash])

        await self._database.transaction(delete, insist=True, vital=True)
