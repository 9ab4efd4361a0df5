"""A Hue bridge's CLIP v2 API: pairing, resources, commands and the stream of events."""

import asyncio
import json

from aiohttp import web

from roomtone_hub.home.connections import Login
from roomtone_hub.satellites.own.certificate import load_identity
from tests.kit.device_home import Server

KEY = "the-application-key"
WARMTH = {
    "mirek": 366,
    "mirek_valid": True,
    "mirek_schema": {"mirek_minimum": 153, "mirek_maximum": 454},
}


def link(kind, key):
    return {"rid": key, "rtype": kind}


class FakeBridge(Server):
    def __init__(self, folder):
        self.identity = load_identity(folder / "bridge")
        self.tls = self.identity.tls
        self.resources, self.commands, self.keys_seen = {}, [], []
        self.pressed, self.busy, self.key = False, False, KEY
        self._streams = []
        self.add("bridge", "bridge", owner=link("device", "box"), bridge_id="001788fffe000001")
        self.resources["bridge"]["time_zone"] = {"time_zone": "UTC"}
        self.add_device("box", "Hue Bridge", [link("bridge", "bridge")])
        self.add_room("Kitchen", "Spot 1", "Spot 2", "Spot 3")
        self.add_room("Study", "Desk Lamp", "Bare Bulb")
        for feature in ("color", "color_temperature"):
            del self.resources["Bare-Bulb"][feature]

    @property
    def login(self):
        address = f"127.0.0.1:{self.port}"
        return Login(address=address, secret=KEY, fingerprint=self.identity.fingerprint)

    def add(self, kind, key, **fields):
        self.resources[key] = {"id": key, "type": kind, **fields}
        self._tell("add", self.resources[key])

    def add_device(self, key, name, services):
        product = dict.fromkeys(("model_id", "manufacturer_name", "product_name"), "Hue")
        product |= {"product_archetype": "sultan_bulb", "certified": True}
        product |= {"software_version": "1.70.1970084010"}
        metadata = {"name": name, "archetype": "sultan_bulb"}
        self.add("device", key, services=services, product_data=product, metadata=metadata)

    def add_room(self, room, *names):
        keys = [name.replace(" ", "-") for name in names]
        for key, name in zip(keys, names, strict=True):
            owner = link("device", f"{key}-device")
            services = [link("light", key), link("zigbee_connectivity", f"{key}-radio")]
            self.add_device(owner["rid"], name, services)
            radio = {"owner": owner, "status": "connected", "mac_address": "00:17:88:01"}
            self.add("zigbee_connectivity", f"{key}-radio", **radio)
            state = {"on": {"on": False}, "dimming": {"brightness": 100.0}, "mode": "normal"}
            shade = {"color": {"xy": {"x": 0.46, "y": 0.41}}, "color_temperature": dict(WARMTH)}
            self.add("light", key, owner=owner, **state, **shade)
        self.add("grouped_light", f"{room}-group", owner=link("room", room), on={"on": False})
        self.add(
            "room",
            room,
            metadata={"name": room, "archetype": "other"},
            children=[link("device", f"{key}-device") for key in keys],
            services=[link("grouped_light", f"{room}-group")],
        )
        relaxed = {"on": {"on": True}, "dimming": {"brightness": 56.0}}
        actions = [{"target": link("light", key), "action": relaxed} for key in keys]
        scene = {"metadata": {"name": "Relax"}, "group": link("room", room), "speed": 0.5}
        self.add("scene", f"{room}-relax", actions=actions, **scene)

    def add_zone(self, name, *keys):
        metadata, children = {"name": name, "archetype": "other"}, [link("light", k) for k in keys]
        self.add("zone", name, metadata=metadata, children=children, services=[])

    def add_sensor(self, name, room, **resources):
        """Each resource is given by its type, and has that as its id."""
        self.add_device(name, name, [link(kind, kind) for kind in resources])
        for kind, fields in resources.items():
            self.add(kind, kind, owner=link("device", name), enabled=True, **fields)
        self.update(room, children=[*self.resources[room]["children"], link("device", name)])

    def update(self, key, **fields):
        resource = self.resources[key]
        if "color" in fields:
            fields["color_temperature"] = {"mirek": None, "mirek_valid": False}
        elif "color_temperature" in fields:
            fields["color_temperature"] = fields["color_temperature"] | {"mirek_valid": True}
        for name, value in fields.items():
            resource[name] = resource[name] | value if isinstance(value, dict) else value
        self._tell("update", {"id": key, "type": resource["type"], **fields})

    def routes(self):
        return [
            web.post("/api", self._pair),
            web.get("/clip/v2/resource", self._list),
            web.put("/clip/v2/resource/{kind}/{key}", self._command),
            web.get("/eventstream/clip/v2", self._stream),
        ]

    def _tell(self, kind, data):
        for stream in self._streams:
            stream.put_nowait(json.dumps([{"id": "1", "type": kind, "data": [data]}]))

    def _check(self, request):
        self.keys_seen.append(request.headers.get("hue-application-key"))
        if self.keys_seen[-1] != self.key:
            raise web.HTTPForbidden
        if self.busy:
            raise web.HTTPTooManyRequests

    async def _pair(self, request):
        assert "#" in (await request.json())["devicetype"]
        error = {"type": 101, "address": "", "description": "link button not pressed"}
        answer = {"success": {"username": KEY}} if self.pressed else {"error": error}
        return web.json_response([answer])

    async def _list(self, request):
        self._check(request)
        return web.json_response({"errors": [], "data": list(self.resources.values())})

    async def _command(self, request):
        self._check(request)
        resource, body = self.resources[request.match_info["key"]], await request.json()
        assert resource["type"] == request.match_info["kind"]
        self.commands.append((resource["id"], body))
        if resource["type"] == "scene":
            for action in resource["actions"]:
                self.update(action["target"]["rid"], **action["action"])
        elif resource["type"] == "grouped_light":
            for child in self.resources[resource["owner"]["rid"]]["children"]:
                self.update(child["rid"].removesuffix("-device"), **body)
        elif unknown := body.keys() - resource.keys():
            errors = [{"description": f"attribute {unknown} is not supported"}]
            return web.json_response({"errors": errors, "data": []}, status=400)
        else:
            self.update(resource["id"], **body)
        return web.json_response({"errors": [], "data": [link(resource["type"], resource["id"])]})

    async def _stream(self, request):
        self._check(request)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        self._streams.append(events := asyncio.Queue())
        await response.prepare(request)
        await response.write(b": hi\n\n")
        while True:
            await response.write(f"id: 1:0\ndata: {await events.get()}\n\n".encode())
