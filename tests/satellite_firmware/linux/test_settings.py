import pytest

from roomtone.cli import main
from roomtone_satellite.linux.settings import SettingsFile


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("", [], "not paired yet"),
        ("", ["--pair", "roomtone:12"], "not a whole pairing string"),
        ("", ["--wake-engine", "big"], "--wake-engine: must be 'micro' or 'open'"),
        ("", ["check"], "Put the options after `check`"),
        ('mic = "USB"', [], "satellite.toml: mic is not a setting. They are wake_word"),
        ("button_pin = 40", [], "satellite.toml: button_pin: must be less than or equal to 27"),
        ("microphone = USB", [], "satellite.toml is not TOML.*line 1"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, monkeypatch, file, options, message):
    monkeypatch.setattr("roomtone.commands.satellite.start_logging", lambda: None)
    (path := tmp_path / "satellite.toml").write_text(file)
    with pytest.raises(SystemExit, match=message):
        main(["satellite", "--settings", str(path), *options])


def test_options_are_saved_over_a_file_from_notepad(tmp_path):
    (path := tmp_path / "satellite.toml").write_bytes(b"\xef\xbb\xbfgain_db = 6\r\n")
    name = 'Zoë\'s "USB" \\ mic'
    SettingsFile(path, {"microphone": name}).save()
    settings = SettingsFile(path, {}).settings()
    assert (settings.microphone, settings.gain_db) == (name, 6)
