"""Stands in for go-librespot: its flag, config keys, routes, events and unpaced pipe.

As in the real one, a write holds the lock that a pause needs, and a command gets a 204 until an
account has picked the speaker. The routes under /app play the part of Spotify and of its app.
"""

import argparse
import array
import asyncio
import functools
import json
import math
import os
from pathlib import Path
from typing import Any

from aiohttp import web

RATE = 44_100
PITCHES = (1100, 1200, 1300)


@functools.cache
def tenth_of_a_second(hertz: int) -> bytes:
    wave = (round(9000 * math.sin(2 * math.pi * hertz * n / RATE)) for n in range(RATE // 10))
    return array.array("h", (sample for sample in wave for _ in "LR")).tobytes()


class Player:
    def __init__(self, config: dict[str, Any]) -> None:
        assert (config["audio_backend"], config["audio_output_pipe_format"]) == ("pipe", "s16le")
        self.config = config
        self.listeners: list[web.WebSocketResponse] = []
        self.lock, self.playing = asyncio.Lock(), asyncio.Event()
        self.is_picked = False
        self.fault: str | None = None
        self.track = self.tenths_written = 0
        self.tenths = 600
        self.queued: list[str] = []
        self.repeats: dict[str, bool] = {}

    async def emit(self, kind: str, **data: object) -> None:
        for socket in self.listeners:
            await socket.send_json({"type": kind, "data": data or None})

    async def load(self, track: int) -> None:
        self.track, self.tenths_written = track, 0
        await self.emit("will_play", uri=f"spotify:track:{track}")
        if self.fault == "silent":
            return
        if self.fault == "refused":  # it walks on past tracks whose keys Spotify withholds
            await (self.load(track + 1) if track < 50 else self.emit("stopped"))
            return
        names = {"name": f"Song {track}", "artist_names": ["Band"], "album_name": "LP"}
        await self.emit("metadata", **names, position=0, duration=100 * self.tenths)
        if track == len(PITCHES) and self.fault != "skips":  # back at the start, it waits
            self.playing.clear()
            await self.emit("stopped")
            await self.emit("paused")
            return
        self.playing.set()
        await self.emit("playing", uri=f"spotify:track:{track}")

    async def write(self) -> None:
        await self.playing.wait()
        pipe = os.open(self.config["audio_output_pipe"], os.O_WRONLY | os.O_NONBLOCK)
        os.set_blocking(pipe, True)
        while await self.playing.wait():
            async with self.lock:
                if not self.playing.is_set():
                    continue
                audio = tenth_of_a_second(PITCHES[self.track % len(PITCHES)])
                await asyncio.to_thread(os.write, pipe, audio)
                self.tenths_written += 1
            if self.tenths_written >= self.tenths:
                await self.emit("not_playing", uri=f"spotify:track:{self.track}")
                await self.load(self.track + 1)

    async def pause(self) -> None:
        async with self.lock:
            self.playing.clear()
        await self.emit("paused")

    async def events(self, request: web.Request) -> web.StreamResponse:
        self.listeners.append(socket := web.WebSocketResponse())
        await socket.prepare(request)
        await socket.receive()
        self.listeners.remove(socket)
        return socket

    async def status(self, request: web.Request) -> web.StreamResponse:
        status = {"device_id": self.config["device_name"], "paused": not self.playing.is_set()}
        status |= self.repeats
        return web.json_response(status) if self.is_picked else web.Response(status=204)

    async def command(self, request: web.Request) -> web.StreamResponse:
        if not self.is_picked:
            return web.Response(status=204)
        match request.match_info["name"], await request.json():
            case "pause", _:
                await self.pause()
            case "resume", _:
                self.playing.set()
                await self.emit("playing", resume=True)
            case "next", _:
                await self.load(self.track + 1)
            case "prev", _ if self.tenths_written < 30:
                await self.load(max(0, self.track - 1))
            case ("prev", body) | ("seek", {"position": int()} as body):
                self.tenths_written = (position := body.get("position", 0)) // 100
                await self.emit("seek", position=position, duration=100 * self.tenths)
            case "add_to_queue", {"uri": str(uri)}:
                self.queued.append(uri)
            case ("volume", {"volume": int()}) | ("shuffle_context", {"shuffle_context": bool()}):
                pass
            case ("repeat_track" | "repeat_context") as name, body:
                self.repeats[name] = body[name]
            case _:
                raise web.HTTPNotFound
        return web.json_response(None)

    async def app(self, request: web.Request) -> web.StreamResponse:
        self.is_picked, asked = True, await request.json()
        self.fault, self.tenths = asked.get("fault", self.fault), asked.get("tenths", self.tenths)
        match request.match_info["name"]:
            case "play":
                await self.emit("active")
                await self.load(0)
            case "leave":
                await self.pause()
                await self.emit("inactive")
            case "crash":
                asyncio.get_running_loop().call_later(0.05, os._exit, 2)
        return web.json_response(
            {"track": self.track, "tenths": self.tenths_written, "queued": self.queued}
        )


async def main() -> None:
    flags = argparse.ArgumentParser()
    flags.add_argument("--config_dir", type=Path, required=True)
    player = Player(json.loads((flags.parse_args().config_dir / "config.yml").read_bytes()))
    app, server = web.Application(), player.config["server"]
    assert server["enabled"]
    app.add_routes([web.get("/events", player.events), web.get("/status", player.status)])
    app.add_routes(
        [web.post("/player/{name}", player.command), web.post("/app/{name}", player.app)]
    )
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, server["address"], server["port"]).start()
    await player.write()


if __name__ == "__main__":
    asyncio.run(main())
