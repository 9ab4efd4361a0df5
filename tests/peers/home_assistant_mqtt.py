"""Run inside a network namespace: Home Assistant joins the broker, and uses what it finds."""

import asyncio
import socket
import sys
from pathlib import Path

from tests.kit.mqtt_home import LOOPBACK, Estate
from tests.kit.rooms import until
from tests.peers.home_assistant import HASS_CONFIG, HomeAssistant, eventually, start

READINGS = {
    "temperature": (21.5, "21.5"),
    "humidity": (40, "40"),
    "pressure": (1013, "1013"),
    "distance": (120, "120"),
    "proximity": (12, "12"),
    "presence": (1, "on"),
}


def add_broker(home_assistant, estate, password):
    flows = "/api/config/config_entries/flow"
    upload = {"file": ("broker.crt", estate.files.certificate.read_bytes())}
    flow = home_assistant.post(flows, json={"handler": "mqtt"})["flow_id"]
    certificate = home_assistant.post("/api/file_upload", files=upload)["file_id"]
    tls = {"set_ca_cert": "custom", "certificate": certificate, "tls_insecure": True}
    answers = {
        "broker": LOOPBACK,
        "port": estate.port,
        "username": "home-assistant",
        "password": password,
        "other_settings": tls | {"set_client_cert": False},
    }
    outcome = home_assistant.post(f"{flows}/{flow}", json=answers)
    assert outcome["type"] == "create_entry", outcome


async def main(hass, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    home_assistant, estate = HomeAssistant(), Estate(folder / "hub")

    def states(ending):
        everything = home_assistant.get("/api/states").json()
        return {e["entity_id"]: e["state"] for e in everything if e["entity_id"].endswith(ending)}

    async def shows(ending, *wanted):
        await asyncio.to_thread(eventually, lambda: tuple(states(ending).values()) == wanted)

    start(folder / "hass.log", hass, "--config", folder, "--skip-pip")
    await asyncio.to_thread(home_assistant.sign_up)
    estate.settings["mqtt"] = {"transcripts": True}
    async with estate:
        password = estate.files.add_program("home-assistant")
        kitchen = await estate.room("kitchen")
        await asyncio.to_thread(add_broker, home_assistant, estate, password)
        for quantity, (value, state) in READINGS.items():
            kitchen.core.report(quantity, value)
            await shows(f"_{quantity}", state)
        await shows("_connected", "on")
        await shows("_muted", "off")
        await estate.hub.responder.ask("what time is it", "kitchen")
        await shows("_transcript", "what time is it")

        [speaker] = await asyncio.to_thread(states, "_say")
        message = {"entity_id": speaker, "message": "dinner is ready"}
        await asyncio.to_thread(
            home_assistant.post, "/api/services/notify/send_message", json=message
        )
        await until(lambda: kitchen.sounded_at)
        assert await kitchen.heard(quiet_s=1) == "dinner is ready"

        await estate.stop_hub()
        await shows("_temperature", "unavailable")
        await estate.start_hub()
        await shows("_connected", "on")
        await estate.hub.pairing.revoke("kitchen")
        await shows("_temperature")


if __name__ == "__main__":
    Path(sys.argv[2], "configuration.yaml").write_text(HASS_CONFIG)
    asyncio.run(main(sys.argv[1], Path(sys.argv[2])))
