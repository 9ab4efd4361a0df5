import pytest

from roomtone_satellite.bundle import build_files


@pytest.fixture(scope="session")
def files():
    return build_files("hey_jarvis", compiled=False)


@pytest.fixture(scope="session")
def quick_files(files):
    """Without two waits at boot that only a real chip needs."""
    parts = "slot_a/roomtone_satellite/esp32/parts.py"
    return files | {
        "main.py": files["main.py"].replace(b"sleep(SAFE_BOOT_S)", b"sleep(0)"),
        parts: files[parts].replace(b"sleep_ms(SPEAKER_HOLDS_MS + 50)", b"sleep_ms(0)"),
    }
