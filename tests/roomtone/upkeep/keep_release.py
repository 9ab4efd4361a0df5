"""Keep a data folder and a backup with something in every table and file, for later releases.

Run it on the commit that is released: `python -m tests.roomtone.upkeep.keep_release`.
Every key and token in them is made here, and opens nothing.
"""

import asyncio
import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.scratch_house import free_port
from benchmarks.scripted_llm import ScriptedLlm
from roomtone.upkeep.backup import write_backup
from roomtone_hub.actions.pin import Pin, store_pin
from roomtone_hub.app.startup import running_hub
from roomtone_hub.assistant.personas import Personas
from roomtone_hub.channels.mqtt.broker_files import BrokerFiles
from roomtone_hub.channels.telegram import settings as telegram
from roomtone_hub.config import load_config
from roomtone_hub.config.assistant import Model
from roomtone_hub.connectors.spotify import account
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import SERVICES, Connection, Login
from roomtone_hub.home.devices import Device
from roomtone_hub.language.language import load_language
from roomtone_hub.llm.connection import save_model
from roomtone_hub.research.job import Job, JobState
from roomtone_hub.satellites.roster import Approved
from roomtone_hub.speech.engines import Engines
from roomtone_hub.store.data_folder import DATABASE_FILE
from roomtone_hub.store.database import Database
from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.training.examples import Examples
from roomtone_hub.web.guard import load_token
from roomtone_hub.web.https import _own_certificate
from roomtone_hub.web.sign_ins import SignIns
from tests.kit.lived_in import RELEASED, THEN, live_in
from tests.kit.memory_home import BagOfWords, llm_settings
from tests.kit.music_home import write_tone
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, Silence, write_config

HOUSE = f"""{EMPTY_HOUSE}{LIGHTS}
memory = {{ people = ["Sam", "Jo"] }}
music = {{ folder = "music" }}
"""
PIN = "4821"
NOWHERE = f"127.0.0.1:{free_port()}"
SAMS_CHAT = Asker(None, "chat", "first", "sam")
SAMS_WORDS = [
    "remember that my passport is in the blue drawer",
    "remind me tomorrow at ten am to ring the dentist",
    "make a note that the boiler man is called Idris",
    "why is the sky blue",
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


async def talk_and_research(hub):
    for words in SAMS_WORDS:
        print([part async for part in hub.responder.answer_typed(words, SAMS_CHAT)][-1].reply)
    for words in ("remember that the old safe is in the loft", "tell me about otters"):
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
    await hub.roster.approve(Approved(name="Porch", room="porch", uri=f"tcp://{NOWHERE}"))
    await asyncio.sleep(3)  # for the music to be scanned, and the facts to be embedded


async def add_what_the_command_line_adds(config):
    data = config.data_dir
    store_pin(data, PIN)
    async with Database.open(data / DATABASE_FILE) as database:
        await (personas := Personas(config)).load(database)
        await personas.choose(Asker("study"), "pirate")
        await Pin(database, lambda: THEN).accepts("1111")
        await Examples(database, load_language()).collect(THEN)
        pair = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi there"}]
        await Examples(database, load_language()).add("imported", [pair])
    for service in SERVICES:
        Connection(data, service).save_login(Login(address=NOWHERE, secret="made up"))
        lamp = Device(f"{service} lamp", "attic", source=service, address="1")
        Connection(data, service).save_devices([lamp])
    save_model(config, Model(url=f"http://{NOWHERE}/v1", name="saved", keep_warm=False))
    account.write_login(
        data, account.SpotifyLogin(client_id="a", refresh_token="b", signed_in_at=THEN)
    )
    chats = [telegram.AllowedChat(id=7, title="Sam", user=7, person="sam")]
    bot = telegram.TelegramSettings(
        token="1:x", username="bot", server=f"http://{NOWHERE}", chats=chats
    )
    telegram.SettingsFile(data).save(bot)
    BrokerFiles(data)
    _own_certificate(data / "https-certificate.pem", ["localhost"])
    sign_ins = SignIns(data, load_token(data))
    browser = await sign_ins.redeem(sign_ins.new_code(), "Firefox")
    return {"pin": PIN, "sam": PersonTokens(data).add("sam"), **browser._asdict()}


async def keep(folder, to):
    for name, text in FILES.items():
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "data" / name).write_text(text)
    write_tone(folder / "music/hum.flac", 220, 1, title="Hum", artist="The Fridges")
    engines = Engines(Silence(), Silence(), Silence, Silence, embedder=BagOfWords())
    async with ScriptedLlm("It scatters the light.") as llm:
        config = load_config(write_config(folder, HOUSE + llm_settings(llm)))
        async with running_hub(config, engines, lambda: THEN) as hub:
            await live_in(hub)
            await talk_and_research(hub)
    config = load_config(file := write_config(folder, HOUSE))
    made_up = await add_what_the_command_line_adds(config)
    to.mkdir()
    (to / "made-up-secrets.json").write_text(json.dumps(made_up, indent=2) + "\n")
    write_backup(to / "backup.zip", config, file)
    shutil.make_archive(to / "folder", "gztar", folder, owner="root", group="root")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(keep(Path(scratch), RELEASED / version("roomtone")))
