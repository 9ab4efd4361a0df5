"""Keeps the broker's retained messages the same as the house: availability, readings, discovery."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import NoReturn

from roomtone_hub.channels.mqtt import discovery
from roomtone_hub.channels.mqtt.client import Client, MqttMessage
from roomtone_hub.channels.mqtt.discovery import Owner, Retained
from roomtone_hub.config import SatelliteSettings
from roomtone_hub.home.asker import TYPED
from roomtone_hub.home.device_view import DeviceView
from roomtone_hub.home.devices import Device
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import QUANTITIES, Reading, Readings
from roomtone_hub.satellites.own.pairing import Pairing
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.store.traces import Trace, Traces
from roomtone_hub.turn.satellite import Cause
from roomtone_protocols import mqtt_topics as topics
from roomtone_protocols.wire import broker

LOOK_EVERY_S = 1
AT_MOST_EVERY_S = 0.1
MAX_LEFT_OVER = 10_000


class Publisher:
    def __init__(
        self,
        client: Client,
        pairing: Pairing,
        switchboard: Switchboard,
        readings: Readings,
        listed: Sequence[SatelliteSettings],
        takes_say: bool,
        transcripts: Traces | None,
        house: House | None,  # if its devices are to be published
    ) -> None:
        self._client, self._pairing, self._switchboard = client, pairing, switchboard
        self._readings, self._listed = readings, listed
        self._takes_say, self._transcripts = takes_say, transcripts
        self._house = house
        self._devices: tuple[Device, ...] = ()
        self._device_states: Retained = {}  # of those
        self._on_broker: Retained = {}
        self._news = asyncio.Event()
        client.on_change.append(self._publish_all_again)
        client.subscribe(discovery.BIRTH, self._on_birth)
        for ours in (discovery.OUR_ENTITIES, topics.ABOUT_SATELLITES, topics.ANY_DEVICE):
            client.subscribe(ours, self._on_left_over)
        if transcripts:
            transcripts.listeners.append(self._on_trace)

    async def run(self) -> NoReturn:
        """A new value goes out at once. The rest is found by comparing it all, now and then."""
        with ExitStack() as subscriptions:
            subscriptions.enter_context(self._readings.subscribed(self._on_reading))
            if self._house:
                subscriptions.enter_context(self._house.subscribed(self._on_device))
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_EVERY_S):
                        await self._news.wait()
                self._news.clear()
                if self._client.connected:
                    self._publish_changes(await self._satellites())
                await asyncio.sleep(AT_MOST_EVERY_S)

    async def _satellites(self) -> list[Owner]:
        paired = [device for device in await self._pairing.list() if not device.temporary]
        return [Owner(each.key_hash, each.name, each.room) for each in paired] + [
            Owner(str(each.uri), str(each.uri), each.room) for each in self._listed
        ]

    def _publish_changes(self, satellites: list[Owner]) -> None:
        wanted = self._about_satellites(satellites) | self._about_rooms(satellites)
        wanted |= self._about_devices()
        ids = {satellite.id for satellite in satellites}
        for topic in self._on_broker.keys() - wanted.keys():
            # A sensor that has yet to report since the hub started keeps its entity.
            if not (topic.endswith("/config") and discovery.owner_id(topic) in ids):
                del self._on_broker[topic]
                self._client.publish(topic, b"", retain=True)
        self._publish(wanted)

    def _publish(self, retained: Retained) -> None:
        """What the client cannot take now is tried again at the next look."""
        for topic, payload in retained.items():
            is_new = self._on_broker.get(topic) != payload
            if is_new and self._client.publish(topic, payload, retain=True):
                self._on_broker[topic] = payload

    def _on_reading(self, reading: Reading) -> None:
        if self._on_broker.get(topics.about(reading.source, reading.quantity)):
            self._publish(_value_of(reading))
        else:  # its description must go first
            self._news.set()

    def _on_device(self, device: Device) -> None:
        assert self._house
        changed = _states_of(self._house.find([device.id]), self._house)
        self._device_states |= changed
        self._publish(changed)

    def _about_devices(self) -> Retained:
        if self._house and self._house.devices is not self._devices:
            self._devices = self._house.devices
            self._device_states = _states_of(self._devices, self._house)
        return self._device_states

    def _about_satellites(self, satellites: list[Owner]) -> Retained:
        links = {link.name: link for link in self._switchboard.links()}
        by_name = {satellite.name: satellite for satellite in satellites}
        retained: Retained = {}
        for name, satellite in by_name.items():
            link = links.get(name)
            retained |= discovery.of_satellite(satellite)
            retained[topics.about(name, "status")] = broker.ONLINE if link else broker.OFFLINE
            retained[topics.about(name, "muted")] = b"1" if link and link.muted else b"0"
        for reading in self._readings.latest():
            if reading.source in by_name and reading.quantity in QUANTITIES:
                retained |= discovery.of_sensor(by_name[reading.source], reading.quantity)
                retained |= _value_of(reading)
        return retained

    def _about_rooms(self, satellites: list[Owner]) -> Retained:
        retained: Retained = {}
        for name in {satellite.room for satellite in satellites}:
            room = Owner(f"room {name}", f"Roomtone {name}", name)
            retained |= discovery.of_speaker(room) if self._takes_say else {}
            retained |= discovery.of_transcript(room) if self._transcripts else {}
        return retained

    def _publish_all_again(self) -> None:
        self._on_broker = dict.fromkeys(self._on_broker, b"")
        self._news.set()

    def _on_birth(self, message: MqttMessage) -> None:
        if message.payload == broker.ONLINE and not message.retained:
            self._publish_all_again()

    def _on_left_over(self, message: MqttMessage) -> None:
        """From an earlier run, and perhaps about a satellite that has gone since."""
        if message.retained and len(self._on_broker) < MAX_LEFT_OVER:
            self._on_broker.setdefault(message.topic, b"")

    def _on_trace(self, trace: Trace) -> None:
        if trace.text and trace.source in (*Cause, TYPED):  # a chat is not for the room to hear
            turn = {"text": trace.text, "reply": trace.reply, "outcome": trace.outcome}
            self._client.publish(topics.transcript_in(trace.room), json.dumps(turn).encode())


def _value_of(reading: Reading) -> Retained:
    value = discovery.UNKNOWN if reading.stale else f"{reading.value:g}".encode()
    return {topics.about(reading.source, reading.quantity): value}


def _states_of(devices: Sequence[Device], house: House) -> Retained:
    views = (DeviceView.of(one, house) for one in devices)
    return {topics.of_device(one.id): json.dumps(vars(one)).encode() for one in views}
