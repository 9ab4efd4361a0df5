"""`roomtone sim --board esp32`, as a user runs it."""

import pytest

from roomtone.cli import main

HOUSE = 'timezone = "UTC"\nvirtual_light = [{ name = "Ceiling", room = "hall" }]'
SCENARIO = '[[step]]\nroom = "hall"\npress_button = true\nsay = "turn on the lights"\n'


@pytest.fixture
def sim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roomtone_hub.turn.responder.MOST_COMMON_REPLIES", 1)
    monkeypatch.setattr("roomtone.commands.sim.start_logging", lambda level: None)
    (tmp_path / "house.toml").write_text(HOUSE)
    (tmp_path / "a.toml").write_text(SCENARIO + 'expect_on = ["Ceiling"]')

    def run():
        with pytest.raises(SystemExit) as ended:
            main(["sim", "--config", "house.toml", "--board", "esp32", "--scenario", "a.toml"])
        return ended.value.code

    return run


@pytest.mark.needs("micropython")
def test_it_plays_a_scenario_and_makes_up_no_readings(sim, monkeypatch):
    readings = []
    monkeypatch.setattr(
        "roomtone_hub.home.readings.Readings.report", lambda *reading: readings.append(reading)
    )
    assert (sim(), readings) == (0, [])


def test_it_says_how_to_get_micropython(sim, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "conda install" in sim()
