"""What a release stored opens whole. `keep_release.py` made these, on that release."""

import json
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from roomtone_hub.actions.pin import Pin
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.telegram.settings import SettingsFile
from roomtone_hub.config import load_config
from roomtone_hub.connectors.spotify.account import read_login
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import SERVICES, Connection
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import models_of
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.store.database import Database
from roomtone_hub.training.examples import Examples
from roomtone_hub.web.sign_ins import SignIns
from tests.kit.lived_in import RELEASED, THEN, assert_all_is_there, hub_in

SAMS_CHAT = Asker(None, "chat", "first", "sam")


@pytest.fixture(params=sorted(RELEASED.glob("*/*.[zt]*")), ids=lambda path: path.name)
def secrets(request, tmp_path, command):
    """Put the release's folder or its backup in `tmp_path`."""
    if request.param.suffix == ".zip":
        assert not command("restore", request.param, "--config", tmp_path / "house.toml").failure
    else:
        shutil.unpack_archive(request.param, tmp_path, filter="data")
    return json.loads(request.param.with_name("made-up-secrets.json").read_text())


def row_counts(file):
    with closing(sqlite3.connect(file)) as sqlite:
        tables = sqlite.execute("SELECT name FROM pragma_table_list WHERE type = 'table'")
        names = [name for (name,) in tables if not name.startswith("sqlite_")]
        return {one: sqlite.execute(f"SELECT count(*) FROM {one}").fetchone()[0] for one in names}


async def test_no_row_is_lost_to_the_migrations(secrets, tmp_path):
    before = row_counts(file := tmp_path / "data/roomtone.db")
    assert all(before.values())
    async with Database.open(file) as database:
        assert {one.source async for one in Examples(database, load_language()).each()} == {
            "hub",
            "imported",
        }
        await (personas := Personas(load_config(tmp_path / "house.toml"))).load(database)
        assert personas.name_for(Asker("study")) == "pirate"
        after = row_counts(file)
        assert await Pin(database, lambda: THEN).accepts(secrets["pin"])
    before["routines"] = before.pop("thresholds")
    assert not [table for table, count in before.items() if after[table] < count]


def test_connections_and_sign_ins_are_read(secrets, tmp_path):
    data = (config := load_config(tmp_path / "house.toml")).data_dir
    for service in SERVICES:
        assert Connection(data, service).login().secret == "made up"
        assert [one.name for one in Connection(data, service).devices()] == [f"{service} lamp"]
    assert [model.name for model in models_of(config)] == ["saved"]
    assert read_login(data).refresh_token == "b"
    assert SettingsFile(data).load().chat(7).person == "sam"
    passwords = (data / "broker/passwords").read_text()
    assert BrokerFiles(data).hub_password
    assert (data / "broker/passwords").read_text() == passwords
    (approved,) = json.loads((data / "approved-satellites.json").read_text())
    assert Approved.model_validate(approved).name == "Porch"
    sign_ins = SignIns(data, (data / "api-token").read_bytes())
    assert sign_ins.has_key(sign_ins.with_cookie(secrets["cookie"]), secrets["key"])


@pytest.mark.real_time
async def test_the_hub_knows_all_that_it_knew(secrets, tmp_path):
    shutil.rmtree(tmp_path / "data/connections")  # or they would be dialled
    (tmp_path / "data/approved-satellites.json").unlink()
    async with hub_in(tmp_path) as hub:

        async def sam_hears(question):
            return [part async for part in hub.responder.answer_typed(question, SAMS_CHAT)][
                -1
            ].reply

        await assert_all_is_there(hub)
        assert "blue drawer" in await sam_hears("where is my passport")
        assert "dentist" in await sam_hears("what are my reminders")
        assert "Idris" in await sam_hears("read my notes")
        assert "recycling" in await sam_hears("which bin goes out this week")
        assert [job.topic for job in hub.research.jobs(EVERYONE)] == ["lighthouses"]
        assert [job.topic for job in await hub.research.store.in_trash()] == ["windmills"]
        session = hub.assistant.sessions.find(SAMS_CHAT)
        assert "why is the sky blue" in [one.said for one in session.exchanges]
        bearer = {"Authorization": f"Bearer {secrets['sam']}"}
        async with httpx.AsyncClient(headers=bearer, trust_env=False) as client:
            facts = await client.get(f"http://127.0.0.1:{hub.http_port}/api/memory")
        assert "blue drawer" in facts.text
