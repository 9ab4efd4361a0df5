import json

import pytest

from roomtone_satellite.esp32.settings import Settings, load

GIVEN = {"wifi_name": "Küche", "wifi_password": "", "invitation": "roomtone:", "key": "ab"}


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [
        ({"key": None}, "has no key"),
        ({"wake": "Hub"}, '"chip" or "hub"'),
        ({"microphone_gain_db": "24"}, "from -20 to 60"),
        ({"pins": [4]}, "must look like"),
        ({"pins": {"led": 48}}, "No pin is called led"),
        ({"pins": {"light": 33}}, "light must be a GPIO"),
        ({"pins": {"light": 4}}, "both on GPIO 4"),
    ],
)
def test_a_mistake_is_named(mistake, complaint):
    with pytest.raises(ValueError, match=complaint):
        Settings(GIVEN | mistake)


def test_a_file_from_notepad_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = json.dumps(GIVEN, indent=2, ensure_ascii=False)
    (tmp_path / "settings.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert load().wifi_name == "Küche"
