"""The kinds of device, which both the settings and the house name."""

from enum import StrEnum


class Kind(StrEnum):
    LIGHT = "light"
    SWITCH = "switch"
    COVER = "cover"  # blinds, curtains, shutters
    DOOR = "door"  # a cover that lets people in: a garage door, a gate, a window
    LOCK = "lock"
    CLIMATE = "climate"
    SCENE = "scene"
    CONTACT = "contact"  # it tells whether a door or a window is open, and moves nothing
