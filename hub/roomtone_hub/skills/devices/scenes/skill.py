"""Scenes: named like any device, and only ever started."""

from roomtone_hub.home.devices import Kind
from roomtone_hub.skills.devices.skill import Devices


class Scenes(Devices):
    id = "scene"
    runs_alongside = False  # the steps after it may be for its devices
    kinds = (Kind.SCENE,)
