"""Scenes: named like any device, and only ever started."""

from hub.devices import Kind
from hub.house import House
from hub.skills.devices import Devices
from hub.understanding.language import Language


class Scenes(Devices):
    family = "scene"
    kinds = (Kind.SCENE,)

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(language, house, __file__)
