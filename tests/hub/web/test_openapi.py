import re

import jsonschema

from tests.kit.typed_house import PIN


async def test_what_the_routes_answer_fits_the_schema(house):
    schema = await house.get("/openapi.json")
    await house.chat("unlock the front door")
    sam = house.tokens.add("sam")
    lists = [path for path, methods in schema["paths"].items() if "get" in methods]
    slow = ("/api/discovered",)  # it searches the network
    calls = [("get", path, None, {}) for path in lists if "{" not in path and path not in slow]
    calls += [
        ("post", "/api/ask", None, {"text": "turn on the lamp", "room": "study"}),
        ("post", "/api/ask", None, {"text": 1}),
        ("post", "/api/ask", None, {"text": "a" * 20_000}),
        ("post", "/api/ask", "wrong", {}),
        ("post", "/api/ask", sam, {}),
        ("get", "/api/turns", None, {}),
        ("post", "/api/chat", sam, {"text": "what time is it"}),
        ("post", "/api/announce", None, {"text": "dinner"}),
        ("post", "/api/invitations", None, {"room": "hall"}),
        ("post", "/api/invitations", None, {"room": "hall", "mqtt": True}),
        ("delete", "/api/satellites/{name}", None, {}),
        ("post", "/api/approvals/{id}", None, {"approve": True, "pin": PIN}),
    ]
    for method, path, token, body in calls:
        response = await house.request(method, path.removeprefix("/api"), token, **body)
        promised = schema["paths"][path][method]["responses"][str(response.status_code)]
        kind = response.headers["content-type"].partition(";")[0]
        assert kind in promised["content"], path
        if kind == "application/json":
            shape = promised["content"][kind]["schema"] | {"components": schema["components"]}
            jsonschema.validate(response.json(), shape)


async def test_the_schema_allows_what_the_routes_take(house):
    components = (await house.get("/openapi.json"))["components"]
    shape = components["schemas"]["NewAppointment"] | {"components": components}
    allows = jsonschema.Draft202012Validator(shape).is_valid
    for room, at in (("hall", "07:30"), ("hall", "07:30:00Z"), ("hall", "25:00"), ("", "07:30")):
        alarm = {"kind": "alarm", "room": room, "when": {"at": at}}
        assert allows(alarm) == (await house.request("POST", "/appointments", **alarm)).is_success


async def test_the_page_has_every_route_and_nothing_from_elsewhere(house):
    schema, page = await house.get("/openapi.json"), (await house.request("GET", "/docs")).text
    for path, methods in schema["paths"].items():
        assert all(f"<code>{method.upper()} {path}</code>" in page for method in methods)
    anchors = {f"#{name}" for name in re.findall(r' id="([^"]+)"', page)}
    links = set(re.findall(r'(?:href|src)="([^"]+)"', page))
    assert links - anchors == {"/static/api.css", "data:,"}
