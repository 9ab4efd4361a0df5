"""Who a satellite is, and which hub it trusts."""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self, get_type_hints

from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.linux.private_file import write_private


@dataclass
class Identity:
    key: str = field(repr=False)
    fingerprint: str
    host: str
    port: int
    secret: str | None = field(default=None, repr=False)  # until the hub has welcomed the key
    invitation_hash: str = ""
    path: Path | None = None
    by_broker: bool = False

    @classmethod
    def from_invitation(cls, invitation: Invitation, path: Path | None = None) -> Self:
        """Make a key, and save it at `path` if one is given.

        The same invitation again keeps the key that it admitted, as it cannot admit another.
        """
        digest = hashlib.sha256(invitation.secret.encode()).hexdigest()
        for file in (path, _unconfirmed(path)) if path else ():
            try:
                identity = cls._read(file, path)
            except (OSError, ValueError):
                continue
            if identity.invitation_hash == digest:
                break
        else:
            key, secret = secrets.token_hex(32), invitation.secret
            identity = cls(key, invitation.fingerprint, "", 0, secret, digest, path)
        identity.host, identity.port = invitation.host, invitation.port
        identity.fingerprint, identity.by_broker = invitation.fingerprint, invitation.by_broker
        identity.save()
        return identity

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises FileNotFoundError if it was never paired, and ValueError if it is damaged."""
        return cls._read(path, path)

    def save(self) -> None:
        if self.path is None:
            return
        fields = asdict(self)
        del fields["path"]
        # A stale or mistyped invitation must not cost a satellite the pairing that it has.
        aside = self.secret and self._would_replace_a_pairing(self.path)
        write_private(_unconfirmed(self.path) if aside else self.path, json.dumps(fields))
        if not aside:
            _unconfirmed(self.path).unlink(missing_ok=True)

    def _would_replace_a_pairing(self, path: Path) -> bool:
        try:
            return self.load(path).secret is None
        except (OSError, ValueError):
            return False

    @classmethod
    def _read(cls, file: Path, path: Path | None) -> Self:
        try:
            identity = cls(**json.loads(file.read_bytes()), path=path)
        except (TypeError, RecursionError) as error:
            raise ValueError("its fields are not those of a pairing") from error
        kinds = get_type_hints(cls)
        if not all(isinstance(value, kinds[name]) for name, value in vars(identity).items()):
            raise ValueError("a field is of the wrong kind")
        return identity


def _unconfirmed(path: Path) -> Path:
    return path.with_name(f"{path.name}.unconfirmed")
