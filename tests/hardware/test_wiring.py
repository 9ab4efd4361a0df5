"""Someone will solder by these pages, so they must agree with the firmware and each other."""

import re
import tomllib
from xml.etree import ElementTree

import pytest
from gpiozero.pins.pi import PiBoardInfo

from roomtone_satellite.esp32.pins import DEFAULT_PINS
from roomtone_satellite.linux.settings import Settings
from tests.kit.paths import ROOT

HARDWARE = ROOT / "hardware"
ESP32_RESERVED = {0, 3, 19, 20, *range(26, 38), *range(43, 47)}
PI_REVISIONS = {"Zero 2 W": 0x902120, "4": 0xC03114}


def page(board):
    return (HARDWARE / f"{board}.md").read_text(encoding="utf-8")


def wires(board):
    section = page(board).partition("## Wiring")[2].partition("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    headings, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def gpio(wire):
    return int(wire["Board pin"].removeprefix("GPIO "))


def settings(board):
    return {(wire["Setting"], gpio(wire)) for wire in wires(board) if wire["Setting"]}


def test_the_esp32s_table_has_the_firmwares_pins():
    assert settings("esp32") == set(DEFAULT_PINS.items())
    assert len(set(DEFAULT_PINS.values()) - ESP32_RESERVED) == len(DEFAULT_PINS)


def test_the_pis_table_has_the_pins_of_its_example_settings():
    example = tomllib.loads(re.search(r"```toml\n(.*?)```", page("raspberry-pi"), re.DOTALL)[1])
    accepted = Settings(**example)
    assert settings("raspberry-pi") == {(name, getattr(accepted, name)) for name in example}


@pytest.mark.parametrize("model", PI_REVISIONS)
def test_the_pis_header_pins_are_where_gpiozero_has_them(model):
    header = PiBoardInfo.from_revision(PI_REVISIONS[model]).headers["J8"].pins
    for wire in wires("raspberry-pi"):
        assert header[int(wire["Header pin"])].name == wire["Board pin"].replace(" ", "")


@pytest.mark.parametrize("board", ["esp32", "raspberry-pi"])
def test_the_picture_shows_the_table(board):
    drawn = [
        (part.findtext("{*}text"), *[label.text for label in wire.findall("{*}text")][:2])
        for part in ElementTree.parse(HARDWARE / f"{board}.svg").findall("{*}g[@class='part']")
        for wire in part.findall("{*}g[@class='wire']")
    ]
    label = "{Board pin} ({Header pin})" if board == "raspberry-pi" else "{Board pin}"
    assert drawn == [(each["Part"], each["Its pin"], label.format(**each)) for each in wires(board)]


@pytest.mark.parametrize("board", ["esp32", "raspberry-pi"])
def test_the_steps_name_only_pins_that_are_wired(board):
    steps = page(board).partition("## Assembly")[2]
    assert set(re.findall(r"GPIO \d+", steps)) <= {wire["Board pin"] for wire in wires(board)}
