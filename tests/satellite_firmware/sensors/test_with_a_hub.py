import asyncio
import csv
import io
import json
from functools import partial

import pytest

from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from tests.kit.quiet_hub import paired_satellite, quiet_hub


@pytest.fixture
def hub(tmp_path):
    return quiet_hub(tmp_path)


@pytest.fixture
def run(roomtone, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    return partial(asyncio.to_thread, roomtone)


async def sense(hub, room, name, *readings):
    async with paired_satellite(await hub.pairing.invite(room, name)) as connection:
        for quantity, value in readings:
            connection.send(Event(link.READING, {"quantity": quantity, "value": value}))
        connection.send(Event(link.PING))
        assert (await connection.receive()).type == link.PONG


async def test_readings_are_shown_and_nonsense_leaves_the_link_up(hub, run):
    assert (await run("sensors")).out.startswith("No readings yet")
    readings = [({}, []), ("presence", 1), ("temperature", 21.5), ("distance", 80)]
    await sense(hub, "hall", "[red]door", *readings)
    await sense(hub, "study", None, ("humidity", 40), ("humidity", 400))

    assert "21.5 °C, occupied, distance 80 cm" in (await run("satellites")).out
    rows = [line.split() for line in (await run("sensors")).out.splitlines()]
    assert rows[1][:5] == ["hall", "[red]door", "temperature", "21.5", "°C"]
    study = json.loads((await run("sensors", "--room", "Study", "--json")).out)
    assert (study["value"], study["unit"], study["stale"]) == (40, "%", False)


async def test_the_export_has_unsaved_readings_and_keeps_names_as_text(hub, run):
    await sense(hub, "küche", '=SUM(1,"2")', ("temperature", -3), ("temperature", 5))
    await sense(hub, "study", None, ("humidity", 40))

    rows = list(
        csv.DictReader(io.StringIO((await run("sensors", "export", "--room", "küche")).out))
    )
    assert {(row["room"], row["source"]) for row in rows} == {("küche", '\'=SUM(1,"2")')}
    assert (rows[0]["min"], rows[-1]["max"]) == ("-3.0", "5.0")
    for options, has_rows in [
        (("--since", "0001-01-01", "--until", "9999-12-31T23:59+01:00"), True),
        (("--until", "2020-01-01"), False),
        (("--since", "2999-01-01 06:00"), False),
    ]:
        assert ((await run("sensors", "export", *options)).out.count("\n") > 1) == has_rows


async def test_a_mistaken_export_names_its_cause_and_prints_nothing(hub, run):
    for options, cause in [
        (("--since", "2027"), "since must look like"),
        (("--since", "2027-02-01", "--until", "2027-01-01"), "earlier"),
        (("--room", "kitchn"), "kitchen"),
    ]:
        ran = await run("sensors", "export", *options)
        assert (ran.out, cause in ran.failure) == ("", True)
