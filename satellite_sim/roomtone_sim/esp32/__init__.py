"""The ESP32 firmware on the real MicroPython, with the chip and its parts simulated."""

from roomtone_sim.esp32.board import SimulatedBoard

__all__ = ["SimulatedBoard"]
