"""Firmware with the real main.py and update.py, and whatever board.py a test needs."""

from roomtone_satellite import bundle

_REAL = ("__init__", "wire/framing", "wire/update", "esp32/update", "satellite_firmware/esp32")


def small_firmware(version, board):
    files = {
        path: content
        for path, content in bundle.build_firmware(compiled=False).items()
        if path.removesuffix(".py").endswith(_REAL) and "wake_word" not in path
    }
    return files | {
        "roomtone_satellite/esp32/board.py": board.encode(),
        "version": version.encode(),
    }


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def read_files(folder):
    paths = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
