"""What a release stored opens whole. `keep_release.py` made these, on that release."""

import json
import re
import shutil
import sqlite3
from contextlib import closing

import httpx
import pytest

from roomtone_hub.actions.pin import Pin
from roomtone_hub.app.calendars import calendars_of
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.telegram.settings import SettingsFile
from roomtone_hub.config import load_config
from roomtone_hub.connectors.calendars import sources
from roomtone_hub.connectors.mail import accounts
from roomtone_hub.connectors.spotify.account import read_login
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import SERVICES, Connection
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import models_of
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.music.podcasts import Podcasts
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.store.database import Database
from roomtone_hub.store.revoked import Revoked, hash_of
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.training.examples import Examples
from roomtone_hub.web.sign_ins import SignIns
from tests.kit.lived_in import (
    CALENDAR,
    MAILBOX,
    RELEASED,
    SAMS_CHAT,
    THEN,
    assert_all_is_there,
    hub_in,
)
from tests.kit.music_home import write_tone

KEPT = sorted(str(path.relative_to(RELEASED)) for path in RELEASED.glob("*/*.[zt]*"))
SINCE_0_2_0 = [name for name in KEPT if not name.startswith("0.2.0/")]


@pytest.fixture(params=KEPT)
def secrets(request, tmp_path, command):
    """Put the release's folder or its backup in `tmp_path`."""
    kept = RELEASED / request.param
    if kept.suffix == ".zip":
        assert not command("restore", kept, "--config", tmp_path / "house.toml").failure
    else:
        shutil.unpack_archive(kept, tmp_path, filter="data")
    return json.loads(kept.with_name("made-up-secrets.json").read_text())


def row_counts(file):
    with closing(sqlite3.connect(file)) as sqlite:
        tables = sqlite.execute("SELECT name FROM pragma_table_list WHERE type = 'table'")
        names = [name for (name,) in tables if not name.startswith("sqlite_")]
        return {one: sqlite.execute(f"SELECT count(*) FROM {one}").fetchone()[0] for one in names}


def left_empty(data):
    """A lock and a revoked key are only names."""
    files = [one for one in data.rglob("*") if one.is_file() and not one.stat().st_size]
    return [
        *(one for one in files if not one.name.endswith("lock") and one.parent.name != "revoked"),
        *(table for table, count in row_counts(data / "roomtone.db").items() if not count),
    ]


async def test_no_row_is_lost_to_the_migrations(secrets, tmp_path):
    assert not left_empty(tmp_path / "data")
    before = row_counts(file := tmp_path / "data/roomtone.db")
    async with Database.open(file) as database:
        assert {one.source async for one in Examples(database, load_language()).each()} == {
            "hub",
            "imported",
        }
        await (personas := Personas(load_config(tmp_path / "house.toml"))).load(database)
        assert personas.name_for(Asker("study")) == "pirate"
        after = row_counts(file)
        assert await Pin(database, lambda: THEN).accepts(secrets["pin"])
    if "thresholds" in before:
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


@pytest.mark.parametrize("secrets", SINCE_0_2_0, indirect=True)
async def test_calendars_mail_and_podcasts_need_no_new_reading(secrets, tmp_path):
    data = (config := load_config(tmp_path / "house.toml")).data_dir
    (calendar,) = calendars_of(config, lambda: THEN)
    await calendar.load()
    assert [event.title for event in calendar.copy.listing.events] == ["Piano lesson"]
    assert sources.connection_of(CALENDAR, config).login().secret == "made up"
    assert accounts.connection_of(MAILBOX, config).login().secret == "made up"
    assert [room.aliases for room in Connection(data, SERVICES[0]).rooms()] == [("garret",)]
    assert hash_of(secrets["revoked"]) in Revoked(data)
    async with Database.open(data / "roomtone.db") as database:
        podcasts = Podcasts(database, Tasks(), lambda: THEN)
        assert [one.title for one in await podcasts.copy_of(config.music.podcast[0].url)] == [
            "Owls"
        ]


async def assert_newer_things_are_there(hub):
    for question, answer in [
        ("check the stopwatch", "stopwatch is at"),
        ("what happens when I say bedtime", "turn off the lights"),
        ("where is the bike", "cellar"),
    ]:
        assert answer in (await hub.responder.ask(question, "study")).reply
    assert hub.switchboard.loudness.undisturbed == {"study"}
    assert [one.album for one in hub.music._library.bookmarks.latest_first()] == ["Moby Dick"]
    assert [(one.person, one.is_approved) for one in hub.memory.voiceprints.all] == [("Sam", True)]
    assert not (await hub.lists.merge("shopping", "todo.shopping", [])).items  # ticked off there


@pytest.mark.real_time
async def test_the_hub_knows_all_that_it_knew(secrets, tmp_path, request):
    shutil.rmtree(tmp_path / "data/connections")  # or they would be dialled
    (tmp_path / "data/approved-satellites.json").unlink()
    (file := tmp_path / "house.toml").write_text(re.sub("calendar = .*", "", file.read_text()))
    if not (tmp_path / "music").exists():  # a backup says that it leaves the music out
        write_tone(tmp_path / "music/hum.flac", 220, 1, title="Hum")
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
        await hub.music.folder.scanned.wait()
        assert [track.title for track in hub.music.folder.catalogue.tracks] == ["Hum"]
        if request.node.callspec.params["secrets"] in SINCE_0_2_0:
            await assert_newer_things_are_there(hub)
