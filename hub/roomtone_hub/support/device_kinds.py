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
    FAN = "fan"
    MEDIA_PLAYER = "media_player"
    VACUUM = "vacuum"
    MOWER = "mower"
    VALVE = "valve"
    HUMIDIFIER = "humidifier"
    WATER_HEATER = "water_heater"
    SCRIPT = "script"
    BUTTON = "button"
    SELECT = "select"
    NUMBER = "number"
    TEXT = "text"
    PERSON = "person"
    ALARM = "alarm"  # a security system's panel
    SENSOR = "sensor"
    BINARY_SENSOR = "binary_sensor"
