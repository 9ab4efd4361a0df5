"""The board's way to its hub, wherever on the network that has moved to."""

from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.core.hub_link import Refused
from roomtone_satellite.esp32.channel import Channel
from roomtone_satellite.esp32.discovery import find_hub
from roomtone_satellite.esp32.settings import Settings
from roomtone_satellite.esp32.wifi import Wifi

MOST_ADDRESSES = 4


class Dialler:
    def __init__(self, settings: Settings, wifi: Wifi, about_us: "dict[str, str]") -> None:
        self._invitation = Invitation.parse(settings.invitation)
        self._host, self._wifi = self._invitation.host, wifi
        self.by_broker = self._invitation.by_broker
        # A hub that knows the key ignores the secret, so the board has nothing to save.
        self._hello = {"key": settings.key, "secret": self._invitation.secret}
        self._hello.update(about_us)

    def credentials(self) -> "dict[str, str]":
        return self._hello

    async def dial(self) -> Channel:
        if not self._wifi.joined:
            raise OSError("there is no Wi-Fi")
        try:
            return await self._dial(self._host)
        except (OSError, Refused) as error:
            problem = error
        found = (await find_hub(self._invitation.fingerprint))[:MOST_ADDRESSES]
        found.append(self._invitation.host)
        for host in found:
            try:
                if host != self._host:
                    return await self._dial(host)
            except (OSError, Refused):
                continue
        raise problem

    async def welcomed(self) -> None:
        pass

    async def _dial(self, host: str) -> Channel:
        channel = Channel(self._invitation.fingerprint, self.by_broker)
        await channel.open(host, self._invitation.port)
        self._host = host
        return channel
