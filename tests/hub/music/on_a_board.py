"""Run by MicroPython: plays through a wrap of the clock and a drift, with the heap locked."""

import struct

import micropython

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core.music import DUCKED, FULL, Music
from roomtone_satellite.esp32.mixing import mix

BEGINS_US = link.CLOCK_WRAP_US - 2_000_000
time_us = [BEGINS_US]
music = Music(16_000, mix, print)
music.clock = lambda: time_us[0]
block, silence = memoryview(bytearray(640)), bytes(640)

for chunk in range(100):
    at_us = (BEGINS_US + 500_000 + chunk * 100_050) % link.CLOCK_WRAP_US
    fields = {"take": 1, "at_us": at_us, "gain": link.MUSIC_FULL_GAIN}
    music.receive(Event(link.MUSIC_CHUNK, fields, struct.pack("<h", -10_000) * 1600))
    for _ in range(5):
        block[:] = silence
        micropython.heap_lock()
        music.fill(block, 60_000, 100, DUCKED if chunk >= 90 else FULL)
        micropython.heap_unlock()
        time_us[0] = (time_us[0] + 20_000) % link.CLOCK_WRAP_US
    print(struct.unpack("<h", block[-2:])[0])
