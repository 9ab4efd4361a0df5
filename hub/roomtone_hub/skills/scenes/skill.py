"""Scenes: named like any device, and only ever started."""

from roomtone_hub.home.devices import Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.skills.devices.skill import Devices


class Scenes(Devices):
    family = "scene"
    kinds = (Kind.SCENE,)

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language, house, __file__)
