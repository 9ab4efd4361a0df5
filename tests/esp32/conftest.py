import pytest

from satellite_firmware.bundle import build_files


@pytest.fixture(scope="session")
def files():
    return build_files("hey_jarvis", compiled=False)
