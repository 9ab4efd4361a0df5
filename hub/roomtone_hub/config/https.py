"""The HTTPS port, which a phone needs for its microphone (docs/reference/config.md)."""

from typing import Self

from pydantic import model_validator

from roomtone_hub.config.fields import Folder, Host, Port, Section


class Https(Section):
    host: Host = "0.0.0.0"
    port: Port = 8723
    certificate: Folder | None = None  # without one, the hub makes its own
    key: Folder | None = None  # if it is not in the certificate's file

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("has a key but no certificate; add that, or remove the key")
        return self
