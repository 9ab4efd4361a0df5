"""The programs, network, disk and clock of the house that is to be broken."""

import asyncio
import contextlib
import json
import shlex
import signal
import sqlite3
import sys
from collections import Counter
from pathlib import Path

import httpx
import numpy as np

from benchmarks import librespot_stand_in
from benchmarks.chaos.mail import Mail
from benchmarks.chaos.network import Network, run
from benchmarks.chaos.programs import Program, faketime_library
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.config import load_config
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_satellite.linux.identity import Identity
from roomtone_sim import tunes
from roomtone_sim.room import until

FOLDER_ROOM, SPOTIFY_ROOM = "lounge", "kitchen"
CALLER_ROOM, DROP_IN_ROOM = "study", "nursery"
BROKER_ROOMS = ("attic", "cellar", "garage", "porch")
ROOMS = (
    *(FOLDER_ROOM, SPOTIFY_ROOM, "bedroom", "office", "hall", "pantry"),
    *(CALLER_ROOM, DROP_IN_ROOM),
    *BROKER_ROOMS,
)
DISK_MIB = 64
STARTS_WITHIN_S = 120
TRACK_S = 120
TRACKS = 10
CALENDAR = """BEGIN:VCALENDAR
BEGIN:VEVENT
UID:1
SUMMARY:Piano lesson
DTSTART:20000101T160000Z
RRULE:FREQ=DAILY
END:VEVENT
END:VCALENDAR
"""


class House:
    def __init__(self, folder: Path, mail: Mail) -> None:
        self._mail = mail
        self._folder, self._disk, self._clock = folder, folder / "disk", folder / "clock"
        self._config, self.logs = folder / "house.toml", folder / "logs"
        self.network = Network(ROOMS)
        python = (sys.executable, "-m")
        on_own_clock = {
            "LD_PRELOAD": str(faketime_library()),
            "FAKETIME_TIMESTAMP_FILE": str(self._clock),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }
        hub = (*python, "benchmarks.chaos.hub_process", self._config)
        self.hub = Program(hub, self.logs / "hub.log", on_own_clock)
        broker = (*python, "roomtone", "mqtt", "broker", "--config", self._config)
        self.broker = Program(broker, self.logs / "broker.log")
        satellite = (*python, "benchmarks.chaos.satellite_process")
        self.satellites = {
            room: Program(
                ("ip", "netns", "exec", room, *satellite, self._pairing(room)),
                self.logs / f"{room}.log",
            )
            for room in ROOMS
        }
        self.programs = [self.hub, self.broker, *self.satellites.values()]
        self.calls_broken = self.settings_changed = 0

    async def build(self) -> None:
        await asyncio.to_thread(self._furnish)
        # `ip netns` and libfaketime leave files in the first two.
        for place in ("/run", "/dev/shm"):
            await run(f"mount -t tmpfs scratch {place}")
        await run(f"mount -t tmpfs -o size={DISK_MIB}m disk {self._disk}")
        await self.network.build()
        await asyncio.to_thread(self._mail.log_in, load_config(self._config))

    async def switch_on(self) -> None:
        self.hub.start()
        self.broker.start()
        await self.until_hub_is_ready()
        with HubClient(load_config(self._config)) as hub:
            for room, satellite in self.satellites.items():
                invited = await asyncio.to_thread(hub.invite, room, mqtt=room in BROKER_ROOMS)
                Identity.from_invitation(invited, self._pairing(room))
                satellite.start()

    async def until_hub_is_ready(self) -> None:
        if not await until(lambda: bool(self.hub.state), STARTS_WITHIN_S):
            log = (self.logs / "hub.log").read_text(errors="replace")
            raise Failure(f"The hub does not start. Its log ends:\n{log[-2000:]}")

    def set_clock(self, ahead_s: int) -> None:
        """Only the hub's: a satellite has no use for the date."""
        (draft := self._clock.with_suffix(".new")).write_text(f"{ahead_s:+}\n")
        draft.replace(self._clock)

    async def change_settings(self) -> None:
        """Rename a spare room in the config file, and wait until the hub has followed."""
        spare = "shed" if self.settings_changed % 2 else "barn"
        await asyncio.to_thread(self._write_config, spare)
        if not await until(lambda: spare in self.hub.state.get("rooms", ()), STARTS_WITHIN_S):
            raise Failure("The hub does not follow a change of its config file.")
        self.settings_changed += 1

    async def count_objects(self) -> Counter[str]:
        """Return how many the hub has of each type, once it has collected its garbage."""
        self.hub.state.pop("objects", None)
        self.hub.process.send_signal(signal.SIGUSR1)
        if not await until(lambda: "objects" in self.hub.state, STARTS_WITHIN_S):
            raise Failure("The hub does not count its objects.")
        return Counter(self.hub.state["objects"])

    def fill_disk(self) -> None:
        # Or SQLite would go on for a while in the room that its log already has.
        with self._database() as database, contextlib.suppress(sqlite3.OperationalError):
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with contextlib.suppress(OSError):
            (self._disk / "filler").write_bytes(bytes(DISK_MIB * 2**20))

    def free_disk(self) -> None:
        (self._disk / "filler").unlink()

    def stored(self) -> str:
        """Return all that is on lists and in reminders, as the disk has it, and the mail sent."""
        with self._database() as database:
            query = "SELECT items FROM lists UNION ALL SELECT words FROM appointments"
            return " ".join([*(text for (text,) in database.execute(query)), *self._mail.sent()])

    def ignored(self) -> dict[str, int]:
        """How many turns the hub dropped without a reply, by its reason."""
        with self._database() as database:
            query = "SELECT reason, count(*) FROM turns WHERE outcome = 'ignored' GROUP BY reason"
            return dict(database.execute(query))

    async def play_from_spotify_app(self) -> None:
        for file in self._disk.glob("data/spotify/*/config.yml"):
            url = f"http://127.0.0.1:{json.loads(file.read_bytes())['server']['port']}/app/play"
            async with httpx.AsyncClient(trust_env=False, verify=False) as app:
                with contextlib.suppress(httpx.HTTPError):
                    await app.post(url, json={"tenths": 10 * TRACK_S})

    def _database(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(self._disk / "data" / DATABASE_FILE))

    def _pairing(self, room: str) -> Path:
        return self._folder / f"{room}.json"

    def _furnish(self) -> None:
        self._disk.mkdir()
        self.logs.mkdir()
        self.set_clock(0)
        track = self._folder / "music" / "0.flac"
        tone = 0.275 * np.sin(2 * np.pi * 1100 * np.arange(TRACK_S * tunes.RATE) / tunes.RATE)
        tunes.write_track(track, tone, {})
        for number in range(1, TRACKS):
            track.with_stem(str(number)).hardlink_to(track)
        player = self._folder / "go-librespot"
        command = shlex.join([sys.executable, librespot_stand_in.__file__])
        player.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        player.chmod(0o700)
        (self._folder / "family.ics").write_text(CALENDAR)
        self._write_config("shed")

    def _write_config(self, spare_room: str) -> None:
        player = self._folder / "go-librespot"
        sections = [
            'data_dir = "disk/data"\ntimezone = "UTC"\n[broker]\n[music]\nfolder = "music"',
            f"[music.spotify]\nprogram = '{player}'\nrooms = ['{SPOTIFY_ROOM}']",
            *(f'[[virtual_light]]\nname = "{room} light"\nroom = "{room}"' for room in ROOMS),
            *(
                f'[[virtual_device]]\nname = "{room} fan"\nroom = "{room}"\nkind = "fan"'
                for room in ROOMS
            ),
            f'[[room]]\nname = "{DROP_IN_ROOM}"\ndrop_in = true\n[[room]]\nname = "{spare_room}"',
            '[[calendar]]\nname = "family"\nurl = "family.ics"',
            self._mail.settings,
        ]
        self._config.write_text("\n".join(sections), "utf-8")
