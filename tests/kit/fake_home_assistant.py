"""Home Assistant's WebSocket API, as far as a voice assistant uses it."""

import asyncio

from aiohttp import web

from roomtone_hub.home.connections import Login
from tests.kit.device_home import Server

TOKEN = "a-long-lived-token"
STATES_AFTER = {
    "turn_on": "on",
    "turn_off": "off",
    "lock": "locked",
    "unlock": "unlocked",
    "open_cover": "opening",
    "close_cover": "closing",
    "set_cover_position": "opening",
}


class FakeHomeAssistant(Server):
    def __init__(self):
        self.entities, self.entries, self.exposed, self.calls = {}, {}, set(), []
        self.faults = {}  # by entity: "hangs", "error", "ignores", or the state that it ends in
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
            return {"success": False, "error": {"code": "unauthorized", "message": "Unauthorized"}}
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
            return {"success": False, "error": {"code": "home_assistant_error", "message": "No"}}
        if fault != "ignores":
            await asyncio.sleep(self.delay_s)
            state = fault or STATES_AFTER.get(message["service"], self.entities[key]["state"])
            level = (
                {"brightness": data["brightness_pct"] * 2.55} if "brightness_pct" in data else {}
            )
            await self.set(key, state, **data, **level)
        return {"success": True, "result": {"context": {}}}
