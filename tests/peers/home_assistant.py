"""Run inside a network namespace: Home Assistant adds the hub, speaks, and prints what it hears."""

import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx

from roomtone_models.audio_file import read_audio

URL = "http://127.0.0.1:8123"
SPEECH_PORT = 10300
MESSAGE = "The **kitchen** is warm. It is 21°C."

HUB_CONFIG = f"""
data_dir = "data"
timezone = "UTC"
discovery = false

[wyoming_service]
host = "127.0.0.1"
port = {SPEECH_PORT}
allow = ["127.0.0.1"]
"""
HASS_CONFIG = f"""
homeassistant:
  internal_url: {URL}
  time_zone: UTC
  language: en
assist_pipeline:
"""


def eventually(attempt):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except (httpx.HTTPError, OSError):
            pass
        time.sleep(0.5)
    raise TimeoutError


class HomeAssistant:
    def __init__(self):
        self.http = httpx.Client(base_url=URL, timeout=60, trust_env=False)

    def get(self, path):
        return self.http.get(path).raise_for_status()

    def post(self, path, **request):
        return self.http.post(path, **request).raise_for_status().json()

    def sign_up(self):
        eventually(lambda: self.get("/api/onboarding"))
        owner = {"name": "Test", "username": "test", "password": secrets.token_hex()}
        made = self.post("/api/onboarding/users", json=owner | {"client_id": URL, "language": "en"})
        form = {"grant_type": "authorization_code", "code": made["auth_code"], "client_id": URL}
        token = self.post("/auth/token", data=form)["access_token"]
        self.http.headers["Authorization"] = f"Bearer {token}"
        eventually(lambda: self.get("/api/config").json()["state"] == "RUNNING")

    def add_wyoming_service(self):
        flow = self.post("/api/config/config_entries/flow", json={"handler": "wyoming"})["flow_id"]
        address = {"host": "127.0.0.1", "port": SPEECH_PORT}
        outcome = self.post(f"/api/config/config_entries/flow/{flow}", json=address)
        assert outcome["type"] == "create_entry", outcome
        for entity in ("stt.roomtone", "tts.roomtone"):
            eventually(lambda entity=entity: self.get(f"/api/states/{entity}"))

    def speak(self, message):
        speech = self.post(
            "/api/tts_get_url", json={"engine_id": "tts.roomtone", "message": message}
        )
        return self.get(speech["path"]).content

    def transcribe(self, samples):
        form = "format=wav; codec=pcm; sample_rate=16000; bit_rate=16; channel=1; language=en"
        request = {"headers": {"X-Speech-Content": form}, "content": samples.tobytes()}
        return self.post("/api/stt/stt.roomtone", **request)["text"]


def start(log, *command):
    with log.open("w") as output:
        subprocess.Popen(command, stdout=output, stderr=output)


def main(hass, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    (folder / "hub.toml").write_text(HUB_CONFIG)
    (folder / "configuration.yaml").write_text(HASS_CONFIG)
    start(
        folder / "hub.log",
        sys.executable,
        "-m",
        "roomtone",
        "serve",
        "--config",
        folder / "hub.toml",
    )
    start(folder / "hass.log", hass, "--config", folder, "--skip-pip")

    home_assistant = HomeAssistant()
    home_assistant.sign_up()
    eventually(lambda: socket.create_connection(("127.0.0.1", SPEECH_PORT))).close()
    home_assistant.add_wyoming_service()
    (folder / "speech.mp3").write_bytes(home_assistant.speak(MESSAGE))
    print(home_assistant.transcribe(read_audio(folder / "speech.mp3").samples))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
