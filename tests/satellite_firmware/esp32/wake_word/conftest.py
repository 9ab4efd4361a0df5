import pytest

from benchmarks.chip.emulated import EmulatedChip
from roomtone_models.chip_wake_word import convert
from tests.kit.satellite_fixtures import spoken  # noqa: F401


@pytest.fixture(scope="session")
def converted(tmp_path_factory):
    """Gives the path of a built-in model's converted file."""
    folder = tmp_path_factory.mktemp("converted")

    def path_of(word):
        if not (path := folder / word).exists():
            path.write_bytes(convert(word))
        return str(path)

    return path_of


@pytest.fixture(scope="session")
def probe():
    """The firmware, with its kernels running as Xtensa code."""
    return EmulatedChip().load("tests.satellite_firmware.esp32.wake_word.probe")
