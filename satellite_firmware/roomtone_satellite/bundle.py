"""Builds the files of an ESP32 satellite. This runs on the computer, not on the board."""

import hashlib
import subprocess
import tempfile
from pathlib import Path

import roomtone_protocols
from roomtone_protocols.wire.update import VERSION_FILE, WAKE_WORD_FILE

Files = dict[str, bytes]  # by path, with forward slashes

DEFAULT_WAKE_WORD = "hey_jarvis"
SOURCE_SUFFIX = "-source"  # ends the version of firmware that is not compiled

# main.py knows these by the same names.
SLOTS = ("slot_a", "slot_b")
ACTIVE_FILE = "active"
TRIAL_FILE = "trial"

_MAIN = Path(__file__).parent / "esp32/main.py"
_SUBPACKAGES = {
    Path(roomtone_protocols.__file__).parent: ["wire"],
    Path(__file__).parent: ["core", "sensors", "esp32"],
}
# No update replaces a board's main.py, so every firmware answers to the name that it imports.
_ENTRY = {"satellite_firmware/esp32.py": b"from roomtone_satellite.esp32 import board, update\n"}


def build_files(wake_word: str | Path = DEFAULT_WAKE_WORD, compiled: bool = True) -> Files:
    """A board's whole file system but settings.json. The unix port needs it not compiled."""
    from roomtone_models.chip_wake_word import convert  # slow, and an update does without it

    return lay_out(build_firmware(compiled), convert(wake_word), SLOTS[0])


def lay_out(firmware: Files, wake_word: bytes, slot: str) -> Files:
    """In the order to write them: the slot is whole before anything points to it."""
    in_slot = firmware | {WAKE_WORD_FILE: wake_word}
    files = {f"{slot}/{path}": content for path, content in in_slot.items()}
    return files | {"main.py": _MAIN.read_bytes(), ACTIVE_FILE: slot.encode()}


def build_firmware(compiled: bool = True) -> Files:
    """What a slot holds, but for the wake word. Its version is a hash of the rest."""
    sources = _sources()
    files = {name: path.read_bytes() for name, path in sources.items()}
    if compiled:
        files = {f"{name[:-3]}.mpy": _compile(name, path) for name, path in sources.items()}
    files |= _ENTRY
    digest = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    return files | {VERSION_FILE: (digest if compiled else digest + SOURCE_SUFFIX).encode()}


def _sources() -> dict[str, Path]:
    """By their paths in a slot."""
    sources = {}
    for package, names in _SUBPACKAGES.items():
        paths = [path for name in names for path in sorted((package / name).rglob("*.py"))]
        for path in [package / "__init__.py", *paths]:
            sources[path.relative_to(package.parent).as_posix()] = path
    return {name: path for name, path in sources.items() if path != _MAIN}


def _compile(name: str, path: Path) -> bytes:
    import mpy_cross

    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "module.mpy"
        arguments = ["-march=xtensawin", "-s", name, "-o", output, path]
        compiler = mpy_cross.run(*arguments, stderr=subprocess.PIPE, text=True)
        _, complaint = compiler.communicate()
        if compiler.returncode:
            raise SyntaxError(f"MicroPython cannot compile {name}:\n{complaint}")
        return output.read_bytes()
