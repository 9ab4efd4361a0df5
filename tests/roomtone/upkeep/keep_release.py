"""Keep a data folder and a backup with something in every table and file, for later releases.

Run it on the commit that is released: `python -m tests.roomtone.upkeep.keep_release VERSION`.
Every key and token in them is made here, and opens nothing.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from aiohttp import web

from benchmarks.scripted_llm import ScriptedLlm
from roomtone.upkeep.backup import write_backup
from roomtone_hub.actions.pin import Pin, store_pin
from roomtone_hub.app.startup import running_hub
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.telegram import settings as telegram
from roomtone_hub.config import load_config
from roomtone_hub.config.assistant import Model
from roomtone_hub.connectors.calendars.sources import connection_of
from roomtone_hub.connectors.mail.accounts import save_password
from roomtone_hub.connectors.spotify import account
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import SERVICES, Connection, Login
from roomtone_hub.home.devices import Device
from roomtone_hub.home.layout import Room
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import save_model
from roomtone_hub.memory.voiceprints import Voiceprints
from roomtone_hub.music.podcasts import Podcasts
from roomtone_hub.research.job import Job, JobState
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.skills.lists.merge import Entry
from roomtone_hub.speech.engines import Engines
from roomtone_hub.speech.sounds import silence
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database
from roomtone_hub.store.snapshots import reading, take_daily_snapshot
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.training.examples import Examples
from roomtone_hub.web.guard import load_token
from roomtone_hub.web.https import _own_certificate
from roomtone_hub.web.sign_ins import SignIns
from tests.kit.device_home import Server
from tests.kit.lived_in import (
    CALENDAR,
    MAILBOX,
    RELEASED,
    SAMS_CHAT,
    THEN,
    live_in,
    ticking_from_then,
)
from tests.kit.memory_home import BagOfWords, llm_settings
from tests.kit.music_home import until, write_tone
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, Silence, write_config

PIN = "4821"
SAMS_WORDS = [
    "remember that my passport is in the blue drawer",
    "remind me tomorrow at ten am to ring the dentist",
    "make a note that the boiler man is called Idris",
    "why is the sky blue",
]
STUDY_WORDS = [
    "remember that the old safe is in the loft",
    "remember that the bike is in the garage",
    "remember that the bike is in the cellar",
    "start the stopwatch",
    "when I say bedtime, turn off the lights",
    "tell me about otters",
]
FILES = {
    "personas/pirate.toml": 'manner = "Talk like a pirate."\n',
    "plugins/uv.lock": "version = 1\n",
    "plugins/bins.py": """from roomtone import Skill


class Bins(Skill):
    id = "bins"
    description = "Tell which bin goes out this week."
    examples = ["which bin goes out this week"]

    def run(self, arguments, asker):
        return "It's recycling this week."
""",
}
EVENT = """BEGIN:VCALENDAR
BEGIN:VEVENT
UID:1
SUMMARY:Piano lesson
DTSTART:20270105T160000Z
END:VEVENT
END:VCALENDAR
"""
FEED = """<rss version="2.0"><channel><item>
<title>Owls</title><enclosure url="{}/1.mp3" type="audio/mpeg"/>
</item></channel></rss>"""


class Publisher(Server):
    """Every service of the house has its address, which is dead once the files are made."""

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def routes(self):
        async def serve(request):
            is_feed = request.path == "/feed"
            return web.Response(text=FEED.format(request.url.origin()) if is_feed else EVENT)

        return [web.get("/feed", serve), web.get("/family.ics", serve)]


class OneVoice:
    name = "made up"

    def voiceprint(self, speech):
        return b"deep"


def house_with(address):
    podcast = f'podcast = [{{ name = "Night Shift", url = "http://{address}/feed" }}]'
    return f"""{EMPTY_HOUSE}{LIGHTS}
memory = {{ people = ["Sam", "Jo"] }}
music = {{ folder = "music", audiobooks = "books", {podcast} }}
calendar = [{{ name = "Family", url = "http://{address}/family.ics" }}]
"""


async def talk_and_research(hub, address):
    for words in SAMS_WORDS:
        print([part async for part in hub.responder.answer_typed(words, SAMS_CHAT)][-1].reply)
    for words in STUDY_WORDS:
        print((await hub.responder.ask(words, "study")).reply)
    safe = [fact.id for fact in await hub.memory.facts(None) if "safe" in fact.text]
    await hub.memory.forget(safe, None)
    await hub.pairing.invite("loft")
    for id, topic in (("lighthouses", "lighthouses"), ("windmills", "windmills")):
        job = Job(id=id, topic=topic, person="sam", asker=SAMS_CHAT, asked_at=THEN)
        job.state, job.is_indexed = JobState.DONE, True
        await hub.research.store.save(job)
        await hub.research.store.write(job, "report.md", f"# {topic}\n\nThey are tall.\n")
    await hub.research.store.discard(job)
    await hub.memory.index_document("research lighthouses", "lighthouses", "They are tall.", "sam")
    await hub.roster.approve(Approved(name="Porch", room="porch", uri=f"tcp://{address}"))
    await hub.memory.index.catch_up()
    await hub.switchboard.set_do_not_disturb("study", True)
    await hub.lists.merge("shopping", "todo.shopping", [Entry("1", "crème fraîche")])
    voiceprint = await hub.memory.voiceprints.learn("Sam", silence(1, 16_000).samples)
    await hub.memory.voiceprints.approve(voiceprint.id)


async def listen_and_wait(hub):
    library = hub.music._library
    await library.folder.scanned.wait()
    library.bookmarks.note(library.catalogue.spoken[-1].tracks[0], 0.5, 60, ["study"])
    await until(lambda: any(hub.config.data_dir.glob("calendars/*.json")))


async def add_what_the_command_line_adds(config, address):
    data = config.data_dir
    async with Database.open(data / DATABASE_FILE) as database:
        await (personas := Personas(config)).load(database)
        await personas.choose(Asker("study"), "pirate")
        await Pin(database, lambda: THEN).accepts("1111")
        await Examples(database, load_language()).collect(THEN)
        pair = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi there"}]
        await Examples(database, load_language()).add("imported", [pair])
        (show,) = config.music.podcast
        await Podcasts(database, Tasks(), lambda: THEN).episodes(show.name, show.url)
        await Voiceprints(database, lambda: THEN).delete()  # as if stopped before the rewrite
    with reading(data / DATABASE_FILE) as sqlite:
        take_daily_snapshot(sqlite, data, int(THEN.timestamp() // 86_400))
    save_password(MAILBOX, config, "made up")
    connection_of(CALENDAR, config).save_login(Login(address=CALENDAR.caldav, secret="made up"))
    for service in SERVICES:
        Connection(data, service).save_rooms([Room("attic", aliases=("garret",))])
        Connection(data, service).save_login(Login(address=address, secret="made up"))
        lamp = Device(f"{service} lamp", "attic", source=service, address="1")
        Connection(data, service).save_devices([lamp])
    save_model(config, Model(url=f"http://{address}/v1", name="saved", keep_warm=False))
    account.write_login(
        data, account.SpotifyLogin(client_id="a", refresh_token="b", signed_in_at=THEN)
    )
    chats = [telegram.AllowedChat(id=7, title="Sam", user=7, person="sam")]
    bot = telegram.TelegramSettings(
        token="1:x", username="bot", server=f"http://{address}", chats=chats
    )
    telegram.SettingsFile(data).save(bot)
    BrokerFiles(data)
    _own_certificate(data / "https-certificate.pem", ["localhost"])
    sign_ins = SignIns(data, load_token(data))
    browser = await sign_ins.redeem(sign_ins.new_code(), "Firefox")
    tokens = PersonTokens(data)
    made_up = {"pin": PIN, "sam": tokens.add("sam"), "revoked": tokens.add("jo")}
    tokens.revoke("jo")
    return made_up | browser._asdict()


async def keep(folder, to):
    for name, text in FILES.items():
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "data" / name).write_text(text)
    write_tone(folder / "music/hum.flac", 220, 1, title="Hum", artist="The Fridges")
    write_tone(folder / "books/Moby Dick/1.flac", 220, 1, title="Loomings", album="Moby Dick")
    store_pin(folder / "data", PIN)
    engines = Engines(
        Silence(), Silence(), Silence, Silence, embedder=BagOfWords(), load_talker_model=OneVoice
    )
    async with ScriptedLlm("It scatters the light.") as llm, Publisher() as publisher:
        house = house_with(publisher.address)
        config = load_config(write_config(folder, house + llm_settings(llm)))
        async with running_hub(config, engines, ticking_from_then()) as hub:
            await live_in(hub)
            await talk_and_research(hub, publisher.address)
            await listen_and_wait(hub)
        config = load_config(file := write_config(folder, house))
        made_up = await add_what_the_command_line_adds(config, publisher.address)
    shutil.rmtree(folder / "data/plugins/__pycache__", ignore_errors=True)
    to.mkdir()
    (to / "made-up-secrets.json").write_text(json.dumps(made_up, indent=2) + "\n")
    shutil.make_archive(to / "folder", "gztar", folder, owner="root", group="root")
    write_backup(to / "backup.zip", config, file)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(keep(Path(scratch), RELEASED / sys.argv[1]))
