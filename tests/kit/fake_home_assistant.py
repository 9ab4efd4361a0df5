"""Home Assistant's WebSocket API, as far as a voice assistant uses it."""

import asyncio

from aiohttp import web

from roomtone_hub.home.connections import Login
from tests.kit.device_home import Server

TOKEN = "a-long-lived-token"
# Written from Home Assistant's source, and apart from the connector's own tables. For each
# service: the features of which it needs one, its field, and the state that it leads to.
SWITCHES = {"turn_on": (0, None, "on"), "turn_off": (0, None, "off")}
SERVICES = {
    **dict.fromkeys(("light", "switch", "input_boolean", "script"), SWITCHES),
    **{key: {"press": (0, None, "2027-01-02T10:00:00")} for key in ("button", "input_button")},
    **{key: {"select_option": (0, "option", "{}")} for key in ("select", "input_select")},
    **{
        key: {"set_value": (0, "value", "{}")}
        for key in ("number", "input_number", "text", "input_text")
    },
    "scene": {"turn_on": (0, None, "2027-01-02T10:00:00")},
    "lock": {"lock": (0, None, "locked"), "unlock": (0, None, "unlocked")},
    "cover": {
        "open_cover": (1, None, "opening"),
        "close_cover": (2, None, "closing"),
        "set_cover_position": (4, "position", "opening"),
        "stop_cover": (8, None, "open"),
        "set_cover_tilt_position": (128, "tilt_position", None),
    },
    "valve": {
        "open_valve": (1, None, "open"),
        "close_valve": (2, None, "closed"),
        "set_valve_position": (4, "position", "open"),
    },
    "alarm_control_panel": {
        "alarm_disarm": (0, None, "disarmed"),
        "alarm_arm_home": (1, None, "armed_home"),
        "alarm_arm_away": (2, None, "armed_away"),
        "alarm_arm_night": (4, None, "armed_night"),
    },
    "climate": {
        "turn_on": (256, None, "heat"),
        "turn_off": (128, None, "off"),
        "set_temperature": (3, "temperature", None),
        "set_hvac_mode": (0, "hvac_mode", "{}"),
        "set_preset_mode": (16, "preset_mode", None),
        "set_fan_mode": (8, "fan_mode", None),
    },
    "water_heater": {
        "turn_on": (8, None, "eco"),
        "turn_off": (8, None, "off"),
        "set_temperature": (1, "temperature", None),
        "set_operation_mode": (2, "operation_mode", "{}"),
    },
    "fan": {
        "turn_on": (32, None, "on"),
        "turn_off": (16, None, "off"),
        "set_percentage": (1, "percentage", "on"),
        "oscillate": (2, "oscillating", None),
        "set_direction": (4, "direction", None),
        "set_preset_mode": (9, "preset_mode", "on"),
    },
    "humidifier": SWITCHES | {"set_humidity": (0, "humidity", None), "set_mode": (1, "mode", None)},
    "media_player": {
        "turn_on": (128, None, "idle"),
        "turn_off": (256, None, "off"),
        "media_play": (16384, None, "playing"),
        "media_pause": (1, None, "paused"),
        "media_stop": (4096, None, "idle"),
        "media_next_track": (32, None, None),
        "media_previous_track": (16, None, None),
        "volume_set": (4, "volume_level", None),
        "volume_up": (1028, None, None),
        "volume_down": (1028, None, None),
        "volume_mute": (8, "is_volume_muted", None),
        "select_source": (2048, "source", None),
    },
    "vacuum": {
        "start": (8192, None, "cleaning"),
        "stop": (8, None, "idle"),
        "pause": (4, None, "paused"),
        "return_to_base": (16, None, "returning"),
        "clean_area": (16384, "cleaning_area_id", "cleaning"),
        "locate": (512, None, None),
        "set_fan_speed": (32, "fan_speed", None),
    },
    "lawn_mower": {
        "start_mowing": (1, None, "mowing"),
        "pause": (2, None, "paused"),
        "dock": (4, None, "returning"),
        "stop": (8, None, "idle"),
    },
}
ATTRIBUTES = {"position": "current_position", "tilt_position": "current_tilt_position"}


class FakeHomeAssistant(Server):
    def __init__(self):
        self.entities, self.entries, self.exposed, self.calls = {}, {}, set(), []
        self.faults = {}  # by entity: "hangs", "error", "ignores", or the state that it ends in
        self.configs = {}  # of scripts and automations
        self.is_admin, self.logins = True, 0
        self.unit, self.delay_s = "°F", 0.1
        self.areas = [{"area_id": "k", "name": "Kitchen", "floor_id": "g", "aliases": ["Galley"]}]
        self.floors = [{"floor_id": "g", "name": "Garden Level", "aliases": [], "level": 0}]
        self._subscriptions = []
        colourful = {"supported_color_modes": ["color_temp", "hs"]}
        self.add("light.worktop", "off", **colourful)
        self.entries["light.worktop"] = {"device_id": "socket", "aliases": [None, "counter"]}
        self.add("light.private", "off", exposed=False, **colourful)
        self.add("light.every_one", "off", entity_id=["light.worktop"], **colourful)
        self.add("switch.kettle", "off")
        self.add("cover.blind", "closed", device_class="blind", supported_features=15)
        self.add("cover.hatch", "closed")
        self.add("lock.front_door", "locked")
        self.add("climate.radiator", "heat", temperature=68, min_temp=45, max_temp=95)
        self.add("scene.dinner", "unknown", entity_id=["light.worktop"])
        self.add("scene.welcome", "unknown", entity_id=["light.worktop", "lock.hidden"])
        self.add("sensor.air", "68", device_class="temperature", unit_of_measurement="°F")
        self.add("sensor.ours", "50", device_class="humidity", unit_of_measurement="%")
        self.entries["sensor.ours"]["unique_id"] = "roomtone_kitchen_humidity"
        self.add("binary_sensor.motion", "off", device_class="motion")

    @property
    def login(self):
        return Login(address=f"http://127.0.0.1:{self.port}", secret=TOKEN)

    def add(self, key, state, exposed=True, **attributes):
        attributes["friendly_name"] = key.partition(".")[2].replace("_", " ").title()
        self.entities[key] = {"entity_id": key, "state": state, "attributes": attributes}
        self.entries[key] = {"area_id": "k", "device_id": None, "aliases": []}
        self.exposed |= {key} if exposed else set()

    async def set(self, key, state, **attributes):
        old = self.entities[key]
        new = old | {"state": state, "attributes": old["attributes"] | attributes}
        self.entities[key] = new
        await self.fire("state_changed", entity_id=key, old_state=old, new_state=new)

    async def fire(self, event_type, **data):
        event = {"event_type": event_type, "data": data}
        for socket, number, wanted in self._subscriptions:
            if wanted == event_type and not socket.closed:
                await socket.send_json({"id": number, "type": "event", "event": event})

    def routes(self):
        return [web.get("/api/websocket", self._serve)]

    async def _serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "auth_required"})
        self.logins += 1
        if await socket.receive_json() != {"type": "auth", "access_token": TOKEN}:
            await socket.send_json({"type": "auth_invalid", "message": "Invalid access token"})
            return socket
        await socket.send_json({"type": "auth_ok"})
        last = 0
        try:
            async for frame in socket:
                message = frame.json()
                assert message["id"] > last
                last = message["id"]
                if answer := await self._answer(socket, message):
                    await socket.send_json({"id": last, "type": "result", **answer})
        finally:
            self._subscriptions = [one for one in self._subscriptions if one[0] is not socket]
        return socket

    async def _answer(self, socket, message):
        if message["type"] == "call_service":
            return await self._call(message)
        if message["type"] == "subscribe_events":
            self._subscriptions.append((socket, message["id"], message["event_type"]))
        if message["type"] == "homeassistant/expose_entity/list" and not self.is_admin:
            return _error("unauthorized", "Unauthorized")
        if message["type"] in ("script/config", "automation/config"):
            if (config := self.configs.get(message["entity_id"])) is None:
                return _error("not_found", "Entity not found")
            return {"success": True, "result": {"config": config}}
        exposed = {key: {"conversation": True} for key in self.exposed}
        results = {
            "subscribe_events": None,
            "get_config": {"unit_system": {"temperature": self.unit}},
            "get_states": list(self.entities.values()),
            "homeassistant/expose_entity/list": {
                "exposed_entities": {"light.private": {"cloud.alexa": True}} | exposed
            },
            "config/area_registry/list": self.areas,
            "config/floor_registry/list": self.floors,
            "config/device_registry/list": [
                {"id": "strip", "area_id": "k"},
                {"id": "socket", "area_id": None, "parent_device_id": "strip"},
            ],
            "config/entity_registry/get_entries": {
                key: self.entries.get(key) for key in message.get("entity_ids", ())
            },
        }
        return {"success": True, "result": results[message["type"]]}

    async def _call(self, message):
        key, data = message["target"]["entity_id"], message["service_data"]
        assert key.startswith(f"{message['domain']}.")
        self.calls.append((key, message["service"], data))
        fault = self.faults.get(key)
        if fault == "hangs":
            return None
        if fault == "error":
            return _error("home_assistant_error", "No")
        needs, field, after = SERVICES[message["domain"]][message["service"]]
        if needs and not needs & self.entities[key]["attributes"].get("supported_features", needs):
            return _error("service_validation_error", f"{key} does not support that")
        has_two = field == "temperature" and set(data) == {"target_temp_low", "target_temp_high"}
        if has_two and data["target_temp_low"] > data["target_temp_high"]:
            return _error("service_validation_error", "the lower target is above the upper")
        if message["domain"] != "light" and not has_two and list(data) != [field] * bool(field):
            return _error("invalid_format", "extra keys not allowed")
        if fault != "ignores":
            await asyncio.sleep(self.delay_s)
            state = fault or (after or "").format(data.get(field)) or self.entities[key]["state"]
            data = {ATTRIBUTES.get(name, name): value for name, value in data.items()}
            if data.get("percentage") == 0:
                state = "off"
            level = (
                {"brightness": data["brightness_pct"] * 2.55} if "brightness_pct" in data else {}
            )
            await self.set(key, state, **data, **level)
        return {"success": True, "result": {"context": {}}}


def _error(code, message):
    return {"success": False, "error": {"code": code, "message": message}}
