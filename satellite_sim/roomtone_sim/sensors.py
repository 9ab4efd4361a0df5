"""Sensor chips as their buses see them. MicroPython can import this, to fake `machine` with it.

Set a chip's attributes to change what it senses, and `I2cBus.chips` to plug it in or pull it out.
"""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ENODEV = 19


def crc(data: bytes) -> int:
    """Sensirion's CRC-8. It is not the driver's, so that any release's firmware can be run."""
    remainder = 0xFF
    for byte in data:
        for bit in range(7, -1, -1):
            feedback = (remainder >> 7 ^ byte >> bit) & 1
            remainder = (remainder << 1 & 0xFF) ^ 0x31 * feedback
    return remainder


class I2cBus:
    """Stands in for machine.I2C."""

    def __init__(self, *chips: "Sht4xChip | RegisterChip") -> None:
        self.chips = list(chips)
        self.garble: Callable[[bytes], bytes] = lambda data: data

    def scan(self) -> "list[int]":
        return sorted(chip.address for chip in self.chips)

    def writeto(self, address: int, data: bytes) -> None:
        self._chip_at(address).write(bytes(data))

    def readfrom(self, address: int, count: int) -> bytes:
        return self.garble(self._chip_at(address).read(count))

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        self.writeto(address, bytes([register]) + data)

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        self.writeto(address, bytes([register]))
        return self.readfrom(address, count)

    def _chip_at(self, address: int) -> "Sht4xChip | RegisterChip":
        for chip in self.chips:
            if chip.address == address:
                return chip
        raise OSError(ENODEV)


class Sht4xChip:
    def __init__(self, temperature: float = 21, humidity: float = 45, address: int = 0x44) -> None:
        self.temperature, self.humidity, self.address = temperature, humidity, address
        self._result = b""

    def write(self, data: bytes) -> None:
        if data != b"\xfd":
            raise OSError(ENODEV)
        self._result = b""
        for fraction in ((self.temperature + 45) / 175, (self.humidity + 6) / 125):
            word = struct.pack(">H", round(fraction * 0xFFFF))
            self._result += word + bytes([crc(word)])

    def read(self, count: int) -> bytes:
        result, self._result = self._result, b""
        if not result:  # each measurement can be read once
            raise OSError(ENODEV)
        return result[:count]


class RegisterChip:
    """A write sets the register pointer, and each byte read or written advances it."""

    def __init__(self, address: int) -> None:
        self.address = address
        self.registers = bytearray(256)
        self._pointer = 0

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        for value in data[1:]:
            self._store(self._pointer, value)
            self._pointer += 1

    def read(self, count: int) -> bytes:
        self._pointer += count
        return bytes(self._load(at) for at in range(self._pointer - count, self._pointer))

    def _store(self, register: int, value: int) -> None:
        self.registers[register] = value

    def _load(self, register: int) -> int:
        return self.registers[register]


class Bme280Chip(RegisterChip):
    """A BMP280 if `humidity` is None. It inverts the datasheet's integer formulas."""

    T = (27504, 26435, -1000)  # these two are the BMP280 datasheet's example
    P = (36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000)
    H = (75, 362, 2, 313, 50, 30)

    def __init__(
        self,
        temperature: float = 21,
        humidity: "float | None" = 45,
        pressure: float = 1013,
        address: int = 0x76,
    ) -> None:
        super().__init__(address)
        self.temperature, self.humidity, self.pressure = temperature, humidity, pressure
        self.registers[0x88:0xA0] = struct.pack("<HhhHhhhhhhhh", *(self.T + self.P))
        self.registers[0xD0] = 0x58 if humidity is None else 0x60
        self.registers[0xF7:0xFF] = b"\x80\x00\x00\x80\x00\x00\x80\x00"
        if humidity is not None:
            h1, h2, h3, h4, h5, h6 = self.H
            self.registers[0xA1] = h1
            packed = struct.pack("<hBbBbb", h2, h3, h4 >> 4, (h5 & 15) << 4 | h4 & 15, h5 >> 4, h6)
            self.registers[0xE1:0xE8] = packed

    def _store(self, register: int, value: int) -> None:
        super()._store(register, value)
        if register == 0xF4 and value & 3 and value & 0x1C and value & 0xE0:
            self._measure()

    def _measure(self) -> None:
        raw_temperature = _raw_for(self._fine, self.temperature * 5120, 20)
        fine = self._fine(raw_temperature)
        raw_pressure = _raw_for(lambda raw: -self._hpa(raw, fine), -self.pressure, 20)
        self.registers[0xF7:0xFD] = (raw_pressure << 28 | raw_temperature << 4).to_bytes(6, "big")
        if self.humidity is not None and self.registers[0xF2] & 7:
            raw_humidity = _raw_for(lambda raw: self._percent(raw, fine), self.humidity, 16)
            self.registers[0xFD:0xFF] = struct.pack(">H", raw_humidity)

    def _fine(self, raw: int) -> int:
        t1, t2, t3 = self.T
        rise = (raw >> 4) - t1
        return (((raw >> 3) - 2 * t1) * t2 >> 11) + ((rise * rise >> 12) * t3 >> 14)

    def _hpa(self, raw: int, fine: int) -> float:
        p1, p2, p3, p4, p5, p6, p7, p8, p9 = self.P
        t = fine - 128000
        offset = t * t * p6 + (t * p5 << 17) + (p4 << 35)
        scale = ((1 << 47) + (t * t * p3 >> 8) + (t * p2 << 12)) * p1 >> 33
        p = ((1048576 - raw << 31) - offset) * 3125 // scale
        return ((p + (p9 * (p >> 13) * (p >> 13) >> 25) + (p8 * p >> 19) >> 8) + (p7 << 4)) / 25600

    def _percent(self, raw: int, fine: int) -> float:
        h1, h2, h3, h4, h5, h6 = self.H
        t = fine - 76800
        scale = (((t * h6 >> 10) * ((t * h3 >> 11) + 32768) >> 10) + 2097152) * h2 + 8192 >> 14
        h = ((raw << 14) - (h4 << 20) - h5 * t + 16384 >> 15) * scale
        return (h - (((h >> 15) * (h >> 15) >> 7) * h1 >> 4) >> 12) / 1024


def _raw_for(rising: "Callable[[int], float]", target: float, bits: int) -> int:
    raw = 0
    for bit in range(bits - 1, -1, -1):
        if rising(raw | 1 << bit) <= target:
            raw |= 1 << bit
    return raw


class Vl53l0xChip(RegisterChip):
    """It ranges only once it has been calibrated and given its stop variable back."""

    STOP_VARIABLE = 0x3C

    def __init__(self, cm: "float | None" = None) -> None:
        super().__init__(0x29)
        self.cm = cm  # None with nothing in reach
        self.power_up()

    def power_up(self) -> None:
        self.registers[:] = bytes(256)  # page 0
        self.registers[0xB0:0xB6] = b"\xff\xdf\xff\xff\xff\x0f"  # the good reference detectors
        self.registers[0xC0], self.registers[0xF9] = 0xEE, 0xBC
        self._other_pages = {(1, 0x91): self.STOP_VARIABLE, (7, 0x92): 0x85}
        self._calibrated: set[int] = set()
        self._stop_variable = 0
        self._ranging = False

    def _store(self, register: int, value: int) -> None:
        page = self.registers[0xFF]
        if page and register != 0xFF:
            self._other_pages[page, register] = value
            if (page, register) == (1, 0x91):
                self._stop_variable = value
            return
        self.registers[register] = value
        if register == 0x0B:
            self.registers[0x13] = 0
        elif register == 0x00:
            prepared = self._calibrated >= {1, 2} and self._stop_variable == self.STOP_VARIABLE
            self._ranging = prepared and bool(value & 6) and bool(self.registers[0x01] & 0x80)
            if value & 1:
                self._calibrated.add(self.registers[0x01])
                self.registers[0x13] = self.registers[0x0A]

    def _load(self, register: int) -> int:
        if page := self.registers[0xFF]:
            return 0x10 if register == 0x83 else self._other_pages.get((page, register), 0)
        if register == 0x13 and self._ranging and not self.registers[0x13]:
            status, mm = (4, 8190) if self.cm is None else (11, round(self.cm * 10))
            self.registers[0x13:0x15] = bytes([self.registers[0x0A], status << 3])
            self.registers[0x1E:0x20] = struct.pack(">H", mm)
        return self.registers[register]


class Ld2410Uart:
    """Stands in for machine.UART, with a radar on it that has a frame ready at each read."""

    def __init__(self, cm: "int | None" = None, moving: bool = False) -> None:
        self.cm, self.moving = cm, moving  # None in an empty room
        self.plugged_in = True
        self._unread = b""

    def frame(self) -> bytes:
        cm = self.cm or 0
        state = 0 if self.cm is None else 1 if self.moving else 2
        moving, still = (struct.pack("<HB", cm, 60) if state == n else bytes(3) for n in (1, 2))
        body = bytes([2, 0xAA, state]) + moving + still + struct.pack("<HBB", cm, 0x55, 0)
        return b"\xf4\xf3\xf2\xf1" + struct.pack("<H", len(body)) + body + b"\xf8\xf7\xf6\xf5"

    def read(self, count: int) -> "bytes | None":
        if self.plugged_in and not self._unread:
            self._unread = self.frame()
        data, self._unread = self._unread[:count], self._unread[count:]
        return data or None
