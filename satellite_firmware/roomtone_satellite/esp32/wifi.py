"""Joining the Wi-Fi, and joining it again."""

import asyncio

import network

CHECK_EVERY_S = 1
START_AFRESH_AFTER_S = 20  # the driver retries by itself, but can get stuck


class Wifi:
    def __init__(self, name: str, password: str) -> None:
        self._name, self._password = name, password
        self._radio = network.WLAN(network.WLAN.IF_STA)
        self._radio.active(True)
        self._radio.config(pm=network.WLAN.PM_NONE)  # a dozing radio delays a reply by 100 ms

    @property
    def joined(self) -> bool:
        return self._radio.isconnected()

    @property
    def signal_dbm(self) -> "int | None":
        try:
            return min(0, self._radio.status("rssi"))
        except OSError:  # it has not joined
            return None

    async def run(self) -> None:
        away_s, told = 0, ""
        while True:
            if not self.joined and away_s % START_AFRESH_AFTER_S == 0:
                if away_s and (problem := self._problem()) != told:
                    told = problem
                    print(f"Cannot join {self._name}: {problem}")
                self._join()
            away_s = 0 if self.joined else away_s + CHECK_EVERY_S
            await asyncio.sleep(CHECK_EVERY_S)

    def _join(self) -> None:
        try:
            self._radio.disconnect()
            self._radio.connect(self._name, self._password)
        except OSError as error:
            print(f"The Wi-Fi driver failed ({error}). Trying again.")

    def _problem(self) -> str:
        if self._radio.status() == network.STAT_NO_AP_FOUND:
            return "it is not in reach. The board needs a 2.4 GHz network."
        return "is the password right?"
