"""The single-use string that a person pastes to pair a satellite."""

import binascii

_PREFIX = "roomtone:"
_BY_BROKER = "mqtt:"  # follows the prefix
_FINGERPRINT_DIGITS = 64
_SECRET_DIGITS = 32


class Invitation:
    """Where the hub is, how to recognise it, and the secret that admits one satellite."""

    def __init__(
        self, fingerprint: str, secret: str, host: str, port: int, by_broker: bool = False
    ) -> None:
        self.fingerprint = fingerprint  # SHA-256 of the hub's certificate (DER), in hex
        self.secret = secret
        self.host = host
        self.port = port
        self.by_broker = by_broker  # then the address and the fingerprint are the broker's

    def __str__(self) -> str:
        prefix = _PREFIX + _BY_BROKER if self.by_broker else _PREFIX
        return f"{prefix}{self.fingerprint}{self.secret}@{self.host}:{self.port}"

    @classmethod
    def parse(cls, pasted: str) -> "Invitation":
        # A terminal or chat window may have wrapped or quoted it.
        text = "".join(pasted.split()).strip("'\"`")
        by_broker = text.startswith(_PREFIX + _BY_BROKER)
        text = text.replace(_BY_BROKER, "", 1) if by_broker else text
        try:
            digits, address = text[len(_PREFIX) :].lower().split("@")
            host, port = address.rsplit(":", 1)
            whole = 2 * len(binascii.unhexlify(digits)) == _FINGERPRINT_DIGITS + _SECRET_DIGITS
            if text.startswith(_PREFIX) and whole and host and 0 < int(port) < 65536:
                fingerprint, secret = digits[:_FINGERPRINT_DIGITS], digits[_FINGERPRINT_DIGITS:]
                return cls(fingerprint, secret, host, int(port), by_broker)
        except ValueError:
            pass
        raise ValueError(
            "That is not a whole pairing string. Run `roomtone satellites pair` on the hub and "
            f"copy all of the line that starts with {_PREFIX}"
        )
