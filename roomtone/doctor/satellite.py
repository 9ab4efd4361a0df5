"""This computer as a satellite: its sound devices, and the way to its hub."""

from collections.abc import Iterator
from pathlib import Path

from roomtone.doctor.finding import Finding, reach
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.extras import require_extra
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.settings import SettingsFile


def check_audio(settings_file: Path) -> Finding:
    try:
        require_extra("Sound", "satellite", "sounddevice")
        settings = SettingsFile(settings_file, {}).settings()
        from roomtone_satellite.linux.sound_card import require_devices  # starts PortAudio

        require_devices(settings.microphone, settings.speaker)
    except (SetupError, StartupError) as error:
        return Finding("Audio", False, str(error))
    advice = "`roomtone satellite check` tries them."
    return Finding("Audio", True, f"There is a microphone and a speaker. {advice}")


def check_pairing(file: Path) -> Iterator[Finding]:
    cure = "Run `roomtone satellites pair` on the hub, then `roomtone satellite --pair STRING`."
    try:
        identity = Identity.load(file)
    except FileNotFoundError:
        yield Finding("Pairing", False, f"This satellite is not paired yet. {cure}")
    except (OSError, ValueError):
        yield Finding("Pairing", False, f"{file} cannot be read. {cure}")
    else:
        cure = "Check that it runs, and that no firewall closes that port."
        yield reach(
            "Its broker" if identity.by_broker else "Its hub", identity.host, identity.port, cure
        )
