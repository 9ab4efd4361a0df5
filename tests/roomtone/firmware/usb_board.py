"""A board on a serial port: the unix MicroPython behind a pty, and a fake of its bootloader."""

import os
import select
import shutil
import signal
import subprocess
import threading
import tty
from pathlib import Path
from unittest.mock import create_autospec

from esptool import cmds
from esptool.targets.esp32s3 import ESP32S3ROM, ESP32S3StubLoader

RUN_MAIN = "\nif 'main.py' in __import__('os').listdir(): exec(open('main.py').read())"


def _raw_pty():
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    return ours, theirs


class UsbBoard:
    """A soft reset ends the unix port, so this starts it again as the chip would."""

    def __init__(self, folder):
        self.folder = folder
        self.machine = "Generic ESP32S3 module with Octal-SPIRAM with ESP32-S3"
        self.mac = "7cdfa1000001"
        self.heap = "4M"
        self.has_micropython = True
        self.tamper = lambda sent: sent  # with what the computer sends
        self._host, self._port = _raw_pty()
        self.port = os.ttyname(self._port)
        self._process = self._thread = None

    def power_on(self):
        if self.has_micropython:
            self._powered, self._raw = True, False
            self._thread = threading.Thread(target=self._relay)
            self._thread.start()

    def power_off(self):
        if self._thread:
            self._powered = False
            self._thread.join()
            self._thread = None

    def close(self):
        self.power_off()
        os.close(self._host)
        os.close(self._port)

    def _relay(self):
        while self._powered:
            console, theirs = _raw_pty()
            self._start(theirs)
            while self._powered and self._process.poll() is None:
                for ready in select.select([self._host, console], [], [], 0.02)[0]:
                    data = os.read(ready, 4096)
                    if ready == console:
                        self._to_host(console, data)
                    else:
                        self._to_chip(console, self.tamper(data))
            self._process.kill()
            self._process.wait()
            os.close(console)
            os.close(theirs)
            os.write(self._host, b"MPY: soft reboot\r\n")

    def _start(self, console):
        self._at_prompt, self._typed_ahead = False, b"\x01" * self._raw
        code = "import esp32s3" + ("" if self._raw else RUN_MAIN)
        self._process = subprocess.Popen(
            [shutil.which("micropython"), "-X", f"heapsize={self.heap}", "-i", "-c", code],
            cwd=self.folder,
            env={
                "MICROPYPATH": f":{Path(__file__).with_name('on_chip')}:.frozen",
                "BOARD_MACHINE": self.machine,
                "BOARD_MAC": self.mac,
            },
            stdin=console,
            stdout=console,
            stderr=console,
        )

    def _to_host(self, console, data):
        os.write(self._host, data)
        if b"raw REPL" in data or b">>> " in data:
            self._raw = data.rfind(b"raw REPL") > data.rfind(b">>> ")
        if b">>> " in data and not self._at_prompt:
            self._at_prompt = True
            os.write(console, self._typed_ahead)

    def _to_chip(self, console, data):
        if self._at_prompt:
            os.write(console, data)
        else:  # the unix port would drop this on showing its prompt
            self._typed_ahead += data
            if b"\x03" in data:
                self._process.send_signal(signal.SIGINT)


class Bootloader:
    """Every call is checked against the signature of esptool's real function or method."""

    def __init__(self, board, monkeypatch):
        self.rom = create_autospec(ESP32S3ROM, instance=True, CHIP_NAME="ESP32-S3")
        self.rom.__enter__.return_value, self.rom.__exit__.return_value = self.rom, False
        self.stub = create_autospec(ESP32S3StubLoader, instance=True)
        self.stub.get_psram_cap.return_value = 1
        self.stub.read_mac.side_effect = lambda: tuple(bytes.fromhex(board.mac))
        self.written = None
        self._board = board
        for name, behaviour in {
            "detect_chip": self._connect,
            "run_stub": lambda loader: self.stub,
            "attach_flash": None,
            "detect_flash_size": None,
            "erase_flash": self._erase,
            "write_flash": self._write,
            "reset_chip": lambda loader, mode: board.power_on(),
        }.items():
            setattr(self, name, create_autospec(getattr(cmds, name), side_effect=behaviour))
            monkeypatch.setattr(cmds, name, getattr(self, name))
        self.detect_flash_size.return_value = "16MB"

    def _connect(self, port):
        assert port == self._board.port
        self._board.power_off()
        return self.rom

    def _erase(self, loader):
        assert loader is self.stub  # the ROM cannot erase
        shutil.rmtree(self._board.folder)
        self._board.folder.mkdir()

    def _write(self, loader, parts):
        [(address, self.written)] = parts
        assert address == 0
        self._board.has_micropython, self._board.heap = True, "4M"
