"""A Wi-Fi radio whose driver never rejoins by itself, which is the worst that the real one does."""

import wires

STAT_NO_AP_FOUND, STAT_IDLE, STAT_GOT_IP = 201, 1000, 1010


class WLAN:
    IF_STA, PM_NONE = 0, 0

    def __init__(self, interface):
        self._active = self._joined = False

    def active(self, active):
        self._active = active

    def config(self, *, pm):
        self._need_active()

    def connect(self, name, password):
        self._need_active()
        self._joined = True

    def disconnect(self):
        self._need_active()
        self._joined = False

    def isconnected(self):
        self._joined = self._joined and wires.world["wifi"]
        return self._joined

    def status(self, about=None):
        if about == "rssi":
            if not self.isconnected():
                raise OSError("Wifi Not Connected")
            return -58
        if self.isconnected():
            return STAT_GOT_IP
        return STAT_IDLE if wires.world["wifi"] else STAT_NO_AP_FOUND

    def _need_active(self):
        if not self._active:
            raise OSError("Wifi Not Started")
