"""Home Assistant's MQTT discovery: one retained message describes each entity."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from roomtone_hub.channels.mqtt.broker_files import DISCOVERY_PREFIX
from roomtone_hub.home.readings import QUANTITIES
from roomtone_protocols import mqtt_topics as topics
from roomtone_protocols.wire import broker

BIRTH = f"{DISCOVERY_PREFIX}/status"
OUR_ENTITIES = f"{DISCOVERY_PREFIX}/+/roomtone/+/config"
UNKNOWN = b"None"

Retained = dict[str, bytes]  # by topic

_described_once = lru_cache(maxsize=4096)  # as they are compared every second; change no result
_DEVICE_CLASSES = {"pressure": "atmospheric_pressure", "proximity": "distance"}
_SWITCHED = {"payload_on": "1", "payload_off": "0"}


@dataclass(frozen=True)
class Owner:
    """A satellite or a room, which Home Assistant shows as a device."""

    identity: str  # what stays the same when it is renamed
    name: str
    room: str

    @property
    def id(self) -> str:
        return hashlib.sha256(self.identity.encode()).hexdigest()[:12]


def owner_id(topic: str) -> str:
    return topic.split("/")[3].partition("_")[0]


@_described_once
def of_satellite(satellite: Owner) -> Retained:
    connected = {
        "state_topic": topics.about(satellite.name, "status"),
        "payload_on": broker.ONLINE.decode(),
        "payload_off": broker.OFFLINE.decode(),
        "device_class": "connectivity",
        "entity_category": "diagnostic",
    }
    muted = _reported(satellite, "muted") | _SWITCHED
    return _entity(satellite, "binary_sensor", "connected", connected) | _entity(
        satellite, "binary_sensor", "muted", muted
    )


@_described_once
def of_sensor(satellite: Owner, quantity: str) -> Retained:
    fields = _reported(satellite, quantity)
    if quantity == "presence":
        fields |= _SWITCHED | {"device_class": "occupancy"}
        return _entity(satellite, "binary_sensor", quantity, fields)
    fields |= {
        "device_class": _DEVICE_CLASSES.get(quantity, quantity),
        "unit_of_measurement": QUANTITIES[quantity].unit,
        "state_class": "measurement",
    }
    return _entity(satellite, "sensor", quantity, fields)


@_described_once
def of_speaker(room: Owner) -> Retained:
    return _entity(room, "notify", "say", {"command_topic": topics.say_in(room.room)})


@_described_once
def of_transcript(room: Owner) -> Retained:
    fields: dict[str, object] = {
        "state_topic": topics.transcript_in(room.room),
        "value_template": "{{ value_json.text[:255] }}",  # the longest that a state may be
        "json_attributes_topic": topics.transcript_in(room.room),
    }
    return _entity(room, "sensor", "transcript", fields)


def _reported(satellite: Owner, subject: str) -> dict[str, object]:
    return {
        "state_topic": topics.about(satellite.name, subject),
        "availability": [
            {"topic": broker.STATUS},
            {"topic": topics.about(satellite.name, "status")},
        ],
        "availability_mode": "all",
    }


def _entity(owner: Owner, component: str, subject: str, fields: Mapping[str, object]) -> Retained:
    entity = {
        "unique_id": f"roomtone_{owner.id}_{subject}",
        "name": subject.capitalize(),
        "availability": [{"topic": broker.STATUS}],
        "device": {
            "identifiers": [f"roomtone_{owner.id}"],
            "name": owner.name,
            "manufacturer": "Roomtone",
            "suggested_area": owner.room,
        },
        **fields,
    }
    topic = f"{DISCOVERY_PREFIX}/{component}/roomtone/{owner.id}_{subject}/config"
    return {topic: json.dumps(entity).encode()}
