"""A connection to an ESPHome device, and what the device says of itself."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import astuple
from functools import partial
from typing import Any, NoReturn

import aioesphomeapi as api
from aioesphomeapi import core
from aioesphomeapi.client import APIClient
from aioesphomeapi.host_resolver import async_resolve_host

from roomtone_hub.config import SatelliteSettings
from roomtone_hub.satellites.dialler import NeedsSetup
from roomtone_hub.satellites.wyoming.link import spoken_wake_word
from roomtone_protocols.connection import CONNECT_TIMEOUT_S, HungUp

Event = api.VoiceAssistantEventType
Feature = api.VoiceAssistantFeature

PING_EVERY_S = 1.5  # the library hangs up after 4.5 of these with no answer
RESOLVE_WITHIN_S = 5
GREET_WITHIN_S = 10
LISTS_WAKE_WORDS_WITHIN_S = 2
MAX_SHOWN_CHARACTERS = 500
MAX_UNHANDLED_MESSAGES = 5000  # over two minutes of audio

# A device has one voice client. It ignores a second, and says so only in its log.
_TAKEN_IN_ITS_LOG = b"Multiple API Clients"
_TAKEN = (
    "another program, such as Home Assistant, has its voice assistant. Disable the device's"
    " Assist satellite entity there, or remove the device"
)
_WHERE_THE_KEY_IS = "the `api: encryption: key` of its ESPHome YAML, or the one Home Assistant set"
_CURES = {
    core.RequiresEncryptionAPIError: f"it needs a key. Set `key` to {_WHERE_THE_KEY_IS}",
    core.InvalidEncryptionKeyAPIError: f"its key is wrong. Set `key` to {_WHERE_THE_KEY_IS}",
    core.EncryptionPlaintextAPIError: "it uses no key. Remove `key`, or give the device that key",
    core.InvalidAuthAPIError: "it wants an API password. Replace that with an encryption key",
}


def shown(text: str) -> str:
    """A device keeps no more of a text than this, and drops an event that has none."""
    return text[:MAX_SHOWN_CHARACTERS] or "..."


class EsphomeDevice:
    """Its messages wait in order until `handle_messages`. Sending on a dead link does nothing."""

    def __init__(self, listed: SatelliteSettings, timezone: str) -> None:
        self._address = listed.uri
        self._client = APIClient(
            listed.uri.host,
            listed.uri.port,
            client_info="Roomtone",
            keepalive=PING_EVERY_S,
            noise_psk=listed.key.get_secret_value() if listed.key else None,
            timezone=timezone,
        )
        self._inbox: asyncio.Queue[Callable[[], None]] = asyncio.Queue()
        self._failed = False
        self.features = Feature(0)
        self.entities: list[api.EntityInfo] = []
        self.hub_host = ""  # the address of ours that leads to it

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Raises `LINK_ERRORS`, in place of the library's own."""
        try:
            await self._connect()
            yield
        except core.APIConnectionError as error:
            if cure := _CURES.get(type(error)):
                raise NeedsSetup(cure) from None
            raise self._hung_up(error) from None
        finally:
            self._client.force_disconnect()

    async def subscribe(
        self,
        on_start: Callable[[bool, str], None],
        on_audio: Callable[[bytes], None],
        on_stop: Callable[[bool], None],
        on_played: Callable[[], None],
        on_state: Callable[[api.EntityState], None],
    ) -> None:
        async def start(_id: str, flags: int, _settings: object, wake_word: str | None) -> int:
            hub_detects = bool(flags & api.VoiceAssistantCommandFlag.USE_WAKE_WORD)
            self._post(on_start, hub_detects, wake_word or "")
            return 0  # no UDP port: the audio comes over this connection

        async def audio(data: bytes, _second_channel: bytes | None) -> None:
            self._post(on_audio, data)

        async def stop(aborted: bool) -> None:
            self._post(on_stop, aborted)

        async def played(_: object) -> None:
            self._post(on_played)

        taken = False

        def on_log(entry: Any) -> None:
            nonlocal taken
            taken |= _TAKEN_IN_ITS_LOG in entry.message

        self._client.subscribe_logs(on_log, api.LogLevel.LOG_LEVEL_ERROR)
        self._client.subscribe_voice_assistant(
            handle_start=start,
            handle_stop=stop,
            handle_audio=audio,
            handle_announcement_finished=played,
        )
        await self._client.device_info()  # any complaint comes before this answer
        if taken:
            raise NeedsSetup(_TAKEN)
        self._client.subscribe_states(partial(self._post, on_state))

    async def enable_wake_word(self, phrase: str) -> None:
        """ESPHome starts with only its first model on. One that lacks ours keeps its own."""
        with self.sending() as client:  # older versions never answer
            has = await client.get_voice_assistant_configuration(LISTS_WAKE_WORDS_WITHIN_S)
            offered = {spoken_wake_word(one.wake_word): one.id for one in has.available_wake_words}
            if (ours := offered.get(phrase)) and ours not in has.active_wake_words:
                wanted = [ours, *has.active_wake_words][: max(1, has.max_active_wake_words)]
                await client.set_voice_assistant_configuration(wanted)

    async def handle_messages(self) -> NoReturn:
        while True:
            (await self._inbox.get())()

    async def catch_up(self) -> bool:
        """Return True once the device has handled all that was sent; False if it is gone."""
        with self.sending() as client:
            await client.device_info()  # the library gives this 10 s
            return True
        return False

    def tell(self, event: Event, **fields: str) -> None:
        with self.sending() as client:
            client.send_voice_assistant_event(event, fields)

    def listen_again(self, wanted: bool) -> None:
        """Say whether to start a run after the reply. It keeps the answer for later runs."""
        self.tell(Event.VOICE_ASSISTANT_INTENT_END, continue_conversation=str(int(wanted)))

    @contextlib.contextmanager
    def sending(self) -> Iterator[APIClient]:
        with contextlib.suppress(core.APIConnectionError):  # `handle_messages` reports it
            yield self._client

    async def _connect(self) -> None:
        client, link = self._client, await self._open_socket()
        self.hub_host = link.getsockname()[0]
        client.add_connection_closed_callback(self._on_closed)
        client.start_connection_from_socket(link, log_errors=False)
        async with asyncio.timeout(GREET_WITHIN_S):
            await client.finish_connection(login=True)
            info, self.entities, _ = await client.device_info_and_list_entities()
            voice = (await client.device_capabilities_compat(info)).voice_assistant
        self.features = Feature(voice.feature_flags)
        if not self.features & Feature.VOICE_ASSISTANT:
            raise NeedsSetup("it has no voice assistant. Add `voice_assistant` to its ESPHome YAML")
        if not self.features & Feature.API_AUDIO:
            raise NeedsSetup("its ESPHome is too old to send audio over the API. Update it")

    async def _open_socket(self) -> socket.socket:
        """Prefer IPv4, on which the hub serves speech by default."""
        host, port = self._address.host, self._address.port
        found = await async_resolve_host([host], port, timeout=RESOLVE_WITHIN_S)
        address = min(found, key=lambda each: each.family != socket.AF_INET)
        link = socket.socket(address.family)
        link.setblocking(False)
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                await asyncio.get_running_loop().sock_connect(link, astuple(address.sockaddr))
        except BaseException:
            link.close()
            raise
        return link

    def _post(self, handler: Callable[..., None], *arguments: object) -> None:
        if self._inbox.qsize() < MAX_UNHANDLED_MESSAGES:
            self._inbox.put_nowait(partial(handler, *arguments))
        else:
            self._fail(HungUp(f"it sent over {MAX_UNHANDLED_MESSAGES} messages at once"))

    def _on_closed(self, closed: api.ConnectionClosedEvent) -> None:
        self._fail(self._hung_up(closed.error))

    def _fail(self, error: HungUp) -> None:
        def fail() -> NoReturn:
            raise error

        if not self._failed:
            self._failed = True
            self._inbox.put_nowait(fail)

    def _hung_up(self, error: Exception | None) -> HungUp:
        if isinstance(error, core.PingFailedAPIError | core.TimeoutAPIError):
            return HungUp("it stopped responding")
        if error is None or isinstance(error, core.SocketAPIError):
            return HungUp("it hung up")
        return HungUp(str(error).removeprefix(f"{self._client.log_name}: "))
