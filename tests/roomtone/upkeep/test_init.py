import re

import pytest

from roomtone_hub.config import load_config


@pytest.fixture
def file(tmp_path):
    return tmp_path / "new/config.toml"


def test_the_answers_become_settings(command, file, tmp_path):
    music = tmp_path / 'Café "Oto" \\ live'
    music.mkdir()
    typed = "de-DE\n"
    typed += f"Europe/Paris\nImperial\nHall, living  room and hall\n'{music}' \nSt. John's, CA\ny\n"
    assert not command("init", "--config", file, typed=typed).failure
    config = load_config(file)
    assert (config.language, config.timezone, config.units) == ("de", "Europe/Paris", "imperial")
    assert [light.room for light in config.virtual_light] == ["hall", "living room"]
    assert (config.music.folder, config.weather.place) == (music, "St. John's, CA")
    assert config.https


def test_the_defaults_open_nothing_and_each_example_works_once_uncommented(command, file):
    assert not command("init", "--yes", "--config", file).failure
    config = load_config(file)
    assert not any([config.https, config.weather, config.virtual_light, config.music.folder])
    file.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", file.read_text()))
    config = load_config(file)
    assert all([config.https, config.weather, config.virtual_light, config.music.folder])


def test_a_wrong_answer_is_explained_and_asked_again(command, file):
    typed = "german\n\nEurope/Pariss\nEurope/Paris\nmiles\n\n\n~nobody-here/music\n\nx\x7f\n\n\n"
    said = command("init", "--config", file, typed=typed).out
    for cure in ('did you mean "Europe/Paris"', "'metric' or 'imperial'", "no folder", "invisible"):
        assert cure in said
    assert load_config(file).timezone == "Europe/Paris"


def test_it_neither_overwrites_nor_leaves_half_a_file(command, file):
    assert command("init", "--config", file, typed="\nEurope/Paris\n").failure
    assert not file.exists()
    command("init", "--yes", "--config", file)
    file.write_text("# mine")
    assert "exists" in command("init", "--yes", "--config", file).failure
    assert file.read_text() == "# mine"
