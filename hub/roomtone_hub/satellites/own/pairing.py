"""Who may connect: invitations, keys, names and rooms (docs/guide/satellites.md).

Every change is on disk before it takes effect, and changes happen one at a time.
"""

import asyncio
import hashlib
import itertools
import logging
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Protocol

from roomtone_hub.config.fields import did_you_mean, room_name, tidy_name
from roomtone_hub.satellites.own.discovery import reachable_addresses
from roomtone_hub.satellites.own.live_links import LiveLinks
from roomtone_hub.satellites.own.store import OpenInvitation, PairedSatellite, SatelliteStore
from roomtone_hub.store.database import StoreError
from roomtone_hub.support.words import name_key
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_protocols.wire.invitation import Invitation

log = logging.getLogger(__name__)

INVITATION_LASTS_S = 3600
TEMPORARY_KEY_LASTS_S = 60  # after its link ends: long enough to ride out a dropped connection
FIRST_VOLUME = 70

Invite = Callable[[str, str | None, bool], Awaitable[Invitation]]  # as `Pairing.invite`


class Refused(Exception):
    """A device is not admitted; the message is for whoever is setting it up."""


class NoSuchSatellite(Exception):
    """The message lists the names that there are."""


class NameTaken(Exception):
    """Another satellite has that name."""


class Rooms(Protocol):
    def add_room(self, name: str, /) -> object: ...


def _hash(secret: str) -> str:
    # Keys and secrets are long and random, so a fast hash is enough and lookup times tell nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


class Pairing:
    def __init__(
        self, store: SatelliteStore, house: Rooms, fingerprint: str, host: str, port: int
    ) -> None:
        self.port = port
        self._store, self._house, self._fingerprint, self._host = store, house, fingerprint, host
        self._devices: dict[str, PairedSatellite] = {}
        self._invitations: dict[str, OpenInvitation] = {}
        self._temporary_until: dict[str, float] = {}
        self._links = LiveLinks()
        self.roster_named: Callable[[str], object] = lambda name: None
        self._changing = asyncio.Lock()

    async def load(self) -> None:
        self._invitations = {each.secret_hash: each for each in await self._store.invitations()}
        for device in await self._store.devices():
            self._remember(device)

    def listens_at(self, host: str, port: int) -> None:
        """Where invitations lead. The config may give a name, and leave the port to the system."""
        self._host, self.port = host, port

    async def invite(
        self, room: str, name: str | None = None, temporary: bool = False
    ) -> Invitation:
        room, name = room_name(room), None if name is None else tidy_name(name)
        secret = secrets.token_hex(16)
        expires_at = time.time() + INVITATION_LASTS_S
        invitation = OpenInvitation(_hash(secret), room, name, expires_at, temporary)
        async with self._changing:
            self._forget_expired()
            if name and not temporary:
                self._require_free(name)
            await self._store.save_invitation(invitation, time.time())
            self._invitations[invitation.secret_hash] = invitation
        addresses = await asyncio.to_thread(reachable_addresses, self._host)
        return Invitation(self._fingerprint, secret, addresses[0], self.port)

    async def list(self) -> list[PairedSatellite]:
        """Return the paired satellites, and the temporary ones that are connected."""
        shown = (d for d in self._devices.values() if not d.temporary or d.key_hash in self._links)
        return sorted(shown, key=lambda device: (device.room, device.name))

    def in_room(self, room: str) -> tuple[PairedSatellite, ...]:
        return tuple(
            device
            for device in tuple(self._devices.values())
            if device.room == room and (not device.temporary or device.key_hash in self._links)
        )

    def is_free(self, name: str, but_for: str | None = None) -> bool:
        return not self._named(name, but_for) and not self.roster_named(name)

    async def admissible(self) -> set[str]:
        """Return the hash of every key and secret that would be admitted now."""
        async with self._changing:
            self._forget_expired()
            return {*self._devices, *self._invitations}

    async def rename(self, name: str, new_name: str) -> PairedSatellite:
        async with self._changing:
            device = replace(self._find(name), name=tidy_name(new_name))
            self._require_free(device.name, but_for=device.key_hash)
            await self._save(device)
        await self._links.cut(device.key_hash, "it was renamed")
        return device

    async def move(self, name: str, room: str) -> PairedSatellite:
        async with self._changing:
            device = replace(self._find(name), room=room_name(room))
            await self._save(device)
        await self._links.cut(device.key_hash, "it was moved")
        return device

    async def set_volume(self, name: str, volume: int) -> PairedSatellite:
        if not 0 <= volume <= 100:
            raise ValueError("a volume is 0 to 100")
        async with self._changing:
            device = replace(self._find(name), volume=volume)
            await self._save(device)
        self._links.send(device.key_hash, _settings(device))
        return device

    async def revoke(self, name: str) -> PairedSatellite:
        """It takes effect even if it cannot be saved."""
        unsaved = None
        async with self._changing:
            device = self._find(name)
            try:
                await self._store.delete_device(device)
            except StoreError as error:
                unsaved = error
            del self._devices[device.key_hash]
        log.info("Revoked %s in the %s", device.name, device.room)
        await self._links.cut(device.key_hash, "it was revoked")
        if unsaved:
            raise StoreError(f"{device.name} is revoked, but a restart would undo that. {unsaved}")
        return device

    async def admit(self, key: str, secret: str | None) -> PairedSatellite:
        """Return the device with this key, pairing it if it brings a secret, or raise `Refused`."""
        async with self._changing:
            self._forget_expired()
            known = self._devices.get(_hash(key))
            invitation = self._invitations.get(_hash(secret)) if secret else None
            # A temporary invitation must not turn a stored key into one that is forgotten.
            if invitation and not (known and invitation.temporary):
                return await self._pair(_hash(key), invitation, known)
        if known:
            return known
        cause = (
            "This pairing string has expired or has been used."
            if secret
            else "This satellite is not paired with this hub, or has been revoked."
        )
        raise Refused(f"{cause} Run `roomtone satellites pair --room ROOM` on the hub.")

    @asynccontextmanager
    async def welcoming(
        self, key_hash: str, connection: Connection
    ) -> AsyncIterator[PairedSatellite]:
        """Make this the link of the device just admitted, in place of any other, and greet it."""
        try:
            async with self._links.holding(key_hash, connection):
                device = self._devices[key_hash]  # its volume may have changed during the wait
                connection.send(Event(link.WELCOME, {"name": device.name, "room": device.room}))
                connection.send(_settings(device))
                yield device
        finally:
            if key_hash in self._temporary_until:
                self._temporary_until[key_hash] = time.time() + TEMPORARY_KEY_LASTS_S

    async def _pair(
        self, key_hash: str, invitation: OpenInvitation, was: PairedSatellite | None
    ) -> PairedSatellite:
        room, temporary = invitation.room, invitation.temporary
        wanted = invitation.name or (f"temporary {room}" if temporary else room)
        names = itertools.chain([wanted], (f"{wanted} {n}" for n in itertools.count(2)))
        name = next(name for name in names if self.is_free(name, but_for=key_hash))
        device = PairedSatellite(
            key_hash, name, room, was.volume if was else FIRST_VOLUME, temporary
        )
        await self._save(device, using_up=invitation)
        del self._invitations[invitation.secret_hash]
        if temporary:
            self._temporary_until[key_hash] = time.time() + TEMPORARY_KEY_LASTS_S
        else:
            self._temporary_until.pop(key_hash, None)
            log.info("Paired %s in the %s", name, room)
        return device

    async def _save(self, device: PairedSatellite, using_up: OpenInvitation | None = None) -> None:
        await self._store.save_device(device, using_up)
        self._remember(device)

    def _remember(self, device: PairedSatellite) -> None:
        self._devices[device.key_hash] = device
        if not device.temporary:  # its room would outlast it
            self._house.add_room(device.room)

    def _forget_expired(self) -> None:
        now = time.time()
        self._invitations = {k: v for k, v in self._invitations.items() if v.expires_at > now}
        for key_hash, until in tuple(self._temporary_until.items()):
            if until <= now and key_hash not in self._links:
                del self._temporary_until[key_hash]
                self._devices.pop(key_hash, None)

    def _named(self, name: str, but_for: str | None = None) -> PairedSatellite | None:
        wanted = name_key(name)
        others = (device for device in self._devices.values() if device.key_hash != but_for)
        return next((device for device in others if name_key(device.name) == wanted), None)

    def _require_free(self, name: str, but_for: str | None = None) -> None:
        if not self.is_free(name, but_for):
            raise NameTaken(f'A satellite is already called "{name}". Choose another name.')

    def _find(self, name: str) -> PairedSatellite:
        if device := self._named(name):
            return device
        names = sorted(device.name for device in self._devices.values() if not device.temporary)
        raise NoSuchSatellite(
            f'No paired satellite is called "{name}"{did_you_mean(name, names) or "."} '
            f"Paired: {', '.join(names) or 'none'}. Stock satellites are set in the config file."
        )


def _settings(device: PairedSatellite) -> Event:
    return Event(link.SETTINGS, {"volume": device.volume})
