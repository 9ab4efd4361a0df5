"""Builds the files of an ESP32 satellite. This runs on the computer, not on the board."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

from protocols.wire.update import VERSION_FILE, WAKE_WORD_FILE

Files = dict[str, bytes]  # by path, with forward slashes

DEFAULT_WAKE_WORD = "hey_jarvis"
SOURCE_SUFFIX = "-source"  # ends the version of firmware that is not compiled

# main.py knows these by the same names.
SLOTS = ("slot_a", "slot_b")
ACTIVE_FILE = "active"
TRIAL_FILE = "trial"

_ROOT = Path(__file__).parent.parent
_MAIN = _ROOT / "satellite_firmware/esp32/main.py"
_PARENTS = ("protocols", "satellite_firmware")
_PACKAGES = (
    "protocols/wire",
    "satellite_firmware/core",
    "satellite_firmware/sensors",
    "satellite_firmware/esp32",
)


def build_files(wake_word: str | Path = DEFAULT_WAKE_WORD, compiled: bool = True) -> Files:
    """A board's whole file system but settings.json. The unix port needs it not compiled."""
    from models.chip_wake_word import convert  # slow, and an update does without it

    return lay_out(build_firmware(compiled), convert(wake_word), SLOTS[0])


def lay_out(firmware: Files, wake_word: bytes, slot: str) -> Files:
    """In the order to write them: the slot is whole before anything points to it."""
    in_slot = firmware | {WAKE_WORD_FILE: wake_word}
    files = {f"{slot}/{path}": content for path, content in in_slot.items()}
    return files | {"main.py": _MAIN.read_bytes(), ACTIVE_FILE: slot.encode()}


def build_firmware(compiled: bool = True) -> Files:
    """What a slot holds, but for the wake word. Its version is a hash of the rest."""
    sources = [_ROOT / parent / "__init__.py" for parent in _PARENTS]
    sources += [path for name in _PACKAGES for path in sorted((_ROOT / name).rglob("*.py"))]
    files = {
        path.relative_to(_ROOT).as_posix(): path.read_bytes() for path in sources if path != _MAIN
    }
    if compiled:
        files = {f"{path.removesuffix('.py')}.mpy": _compile(path) for path in files}
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return files | {VERSION_FILE: (digest if compiled else digest + SOURCE_SUFFIX).encode()}


def _compile(path: str) -> bytes:
    import mpy_cross

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "module.mpy"
        arguments = ["-march=xtensawin", "-s", path, "-o", output, _ROOT / path]
        compiler = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
        _, complaint = compiler.communicate()
        if compiler.returncode:
            raise SyntaxError(f"MicroPython cannot compile {path}:\n{complaint}")
        return output.read_bytes()
