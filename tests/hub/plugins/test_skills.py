import asyncio
import subprocess
import sys
import threading
from datetime import datetime

import httpx
import pytest

from roomtone import Skill
from roomtone.dry_run import DryRun
from roomtone_hub.actions.skill import BadArguments
from roomtone_hub.config import load_config
from roomtone_hub.home.asker import Asker
from roomtone_hub.plugins.proxy import DOCUMENTED
from roomtone_hub.support.errors import StartupError
from roomtone_hub.web.access import TOKEN_FILE
from tests.kit.plugin_hub import (
    HOUSE,
    IMPORTS,
    documented,
    hub_with,
    install,
    say,
    skill,
    take,
    troubles,
)
from tests.kit.quiet_hub import write_config

KITCHEN = Asker("kitchen")
CLIENT = """
class Client:
    def __init__(self): self.answer = "Called."
    def call(self): return self.answer
"""


async def test_the_documented_skill_answers_its_examples_with_no_llm(tmp_path):
    routine = 'routine = [{ say = "good morning", do = "which bin goes out this week" }]'
    async with hub_with(tmp_path, routine, bins=documented("Bins")) as hub:
        for text in (
            "Is it recycling week?",
            "OK, which bin goes out this week, please",
            "good morning",
        ):
            assert await say(hub, text) in ("It's recycling this week.", "It's rubbish this week.")
        assert "didn't understand" in await say(hub, "is it recycling")
        said = await say(hub, "what can you do?")
    assert "I can run your routines, control lights, set timers" in said
    assert "I can tell which bin goes out this week." in said
    assert "give the weather" in said.partition("not set up yet to")[2]


async def test_the_documented_schema_is_checked_and_the_skill_waits_for_approval(tmp_path):
    spool, label = tmp_path / "spool", {"text": "jam", "copies": 2}
    settings = f'plugins.settings.print_label.spool = "{spool}"'
    async with hub_with(tmp_path, settings, label=documented("PrintLabel")) as hub:
        with pytest.raises(BadArguments, match=r"copies: .* 10"):
            await hub.skills["print_label"].check(label | {"copies": 99})
        assert "didn't understand" in await say(hub, "print two labels that say plum jam")
        assert (await take(hub, "print_label", label, KITCHEN)).asks
        assert not spool.exists()
        reply = await say(hub, "yes")
    assert (reply, spool.read_text()) == ("Printing 2.", "jam\njam\n")


async def test_a_destructive_skill_asks_before_its_example_runs_it(tmp_path):
    async with hub_with(
        tmp_path, wipe=skill("wipe", "return 'Wiped.'", "destructive = True")
    ) as hub:
        assert (await hub.responder.ask("try the wipe skill", "kitchen")).outcome == "asked"
        assert await say(hub, "no") != "Wiped."
        await say(hub, "try the wipe skill")
        assert await say(hub, "yes") == "Wiped."


async def test_what_does_not_load_is_named_and_the_rest_works(tmp_path, caplog):
    broken = {
        "missing": ("import no_such_library", "no_such_library' (missing.py, line 1)"),
        "typo": ("\ndef (:", "(typo.py, line 2)"),
        "quits": ("import sys; sys.exit(3)", "SystemExit: 3"),
        "empty": ("", "defines no Skill"),
        "house": (skill("lights"), 'id "lights" is taken'),
        "builtin": (skill("weather"), 'id "weather" is taken'),
        "twin": (skill("good"), 'id "good" is taken'),
        "odd": (skill("Not An Id"), "needs an id"),
        "one_text": (skill("one_text", more="examples = 'hello'"), "`examples` is wrong"),
        "no_model": (skill("no_model", more="schema = dict"), "`schema` is wrong"),
        "born_bad": (skill("born_bad", more="def __init__(self): 1 / 0"), "ZeroDivisionError"),
    }
    files = {name: code for name, (code, _) in broken.items()}
    files |= {
        "good": skill("good", "from . import _words; return _words.OK"),
        "_words": "OK = 'Fine.'",
    }
    files |= {"left_out": "1 / 0", "greedy": skill("greedy", more="examples = ['lights on']")}
    async with hub_with(tmp_path, 'plugins.off = ["left_out"]', **files) as hub:
        assert await say(hub, "try the good skill") == "Fine."
        assert "Turned on" in await say(hub, "lights on")
        named = troubles(hub)
    assert len(named) == len(broken)
    for file, (_, cause) in broken.items():
        [detail] = [detail for name, detail in named.items() if f"{file}.py" in name]
        assert cause in detail
        assert detail in caplog.text


async def test_an_import_that_hangs_does_not_keep_the_hub_from_starting(tmp_path, monkeypatch):
    monkeypatch.setattr("roomtone_hub.plugins.loading.LOAD_WITHIN_S", 0.1)
    async with hub_with(tmp_path, slow="import time; time.sleep(60)") as hub:
        assert "took more than" in troubles(hub)["plug-in slow.py"]


async def test_a_skill_that_fails_as_it_runs_is_named(tmp_path):
    brief = "within_s = 0.1"
    broken = {
        "raises": (skill("raises", "return {}['key']"), "KeyError"),
        "exits": (skill("exits", "sys.exit()", is_async=True), "SystemExit"),
        "interrupts": (skill("interrupts", "raise KeyboardInterrupt"), "KeyboardInterrupt"),
        "huge": (skill("huge", "return 'x' * 10**7"), "10,000,000 characters"),
        "wrong": (skill("wrong", "return {'a': 1}"), "returned dict"),
        "waits": (skill("waits", "await asyncio.Event().wait()", brief, True), "took more"),
        "blocks": (skill("blocks", "time.sleep(60)", brief, True), "took more"),
        "spins": (skill("spins", "while True: pass", brief), "took more"),
    }
    async with hub_with(tmp_path, **{name: code for name, (code, _) in broken.items()}) as hub:
        for name, (_, cause) in broken.items():
            reply = await say(hub, f"try the {name} skill")
            assert reply == f"Sorry, the {name} skill isn't working."
            assert cause in troubles(hub)[f"plug-in Tested ({name}.py)"]
        for thread in [one for one in threading.enumerate() if "spins.py" in one.name]:
            await asyncio.to_thread(thread.join, 20)
            assert not thread.is_alive()


async def test_the_house_answers_while_a_skill_blocks_and_the_skill_recovers(tmp_path):
    body = "type(self).calls += 1; time.sleep(60 * (self.calls == 1)); return 'Back.'"
    async with hub_with(tmp_path, slow=skill("slow", body, "calls = 0; within_s = 0.5")) as hub:
        asking = asyncio.create_task(take(hub, "slow", {}, KITCHEN))
        assert "Turned on" in await say(hub, "lights on")
        assert not asking.done()
        assert (await asking).failed
        assert await say(hub, "try the slow skill") == "Back."
        assert not troubles(hub)


async def test_a_validator_that_exits_is_a_bad_argument_and_no_more(tmp_path):
    schema = (
        "class Form(BaseModel):\n  n: int\n  @field_validator('n')\n  def _(cls, n): sys.exit()\n"
    )
    code = skill("form", more="schema = Form").replace(IMPORTS, IMPORTS + schema)
    async with hub_with(tmp_path, form=code) as hub:
        with pytest.raises(BadArguments):
            await hub.skills["form"].check({"n": 1})


async def test_an_installed_package_is_found_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "tide_skill.py").write_text(skill("tides", "return 'High at noon.'"))
    (info := tmp_path / "tide_skill-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tide-skill\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[roomtone.skills]\ntides = tide_skill:Tested\n")
    monkeypatch.syspath_prepend(tmp_path)
    async with hub_with(tmp_path) as hub:
        assert await say(hub, "try the tides skill") == "High at noon."


async def test_a_folder_that_was_named_must_be_there(tmp_path):
    with pytest.raises(StartupError, match=r"plug-in folder .*absent"):
        async with hub_with(tmp_path, 'plugins.folder = "absent"'):
            pass


def test_importing_roomtone_loads_nothing_of_the_hub():
    code = (
        "import sys, roomtone; assert 'roomtone_hub' not in sys.modules; "
        "from roomtone import *; Skill, Hook"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_importing_the_skill_class_loads_neither_grammar_nor_config():
    heavy = {"hassil", "numpy", "roomtone_hub.config"}
    code = f"import sys; from roomtone import Skill; assert not {heavy} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_a_plugin_may_use_any_name_that_the_manual_does_not(tmp_path):
    names = [one for one in vars(Skill) if one not in DOCUMENTED and not one.startswith("_")]
    names += ["language", "wording"]
    methods = "; ".join(f"{name} = lambda *_: 1 / 0" for name in names)
    assigning = f"def __init__(self): [setattr(self, name, 7) for name in {names}]"
    files = {
        "methods": skill("methods", more=methods),
        "values": skill("values", "return str(self.off + self.wording)", assigning),
        "polite": skill("polite", more="def __init__(self): super().__init__()"),
        "wrapped": skill("wrapped", "return self.call()").replace(
            "class Tested(Skill)", f"{CLIENT}\nclass Tested(Skill, Client)"
        ),
    }
    async with hub_with(tmp_path, **files) as hub:
        replies = [await say(hub, f"try the {name} skill") for name in files]
        assert "I can try methods, try polite, try values and try wrapped." in await say(
            hub, "what can you do"
        )
        assert not troubles(hub)
    assert replies == ["Fine.", "14", "Fine.", "Called."]


def test_a_dry_run_knows_a_plugin_and_does_not_run_it(tmp_path, monkeypatch):
    monkeypatch.setattr("roomtone_models.embeddings.embedder_if_possible", lambda: None)
    install(tmp_path, quiet=skill("quiet", "return 'It ran.'"))
    config = load_config(write_config(tmp_path, HOUSE))
    dry = DryRun(config, "kitchen", datetime.now(config.zone))
    answer = dry.answer(dry.plan("try the quiet skill"))
    assert (answer["steps"][0]["name"], answer["reply"]) == ("quiet", "")


async def test_a_guard_may_name_every_built_in_skill_and_the_router_gets_only_some(tmp_path):
    async with hub_with(tmp_path, own=skill("own")) as hub:
        ids = [one.id for one in hub.skills]
        owner = {"Authorization": f"Bearer {(tmp_path / 'data' / TOKEN_FILE).read_text()}"}
        async with httpx.AsyncClient(headers=owner, trust_env=False) as api:
            *built_in, own = (await api.get(f"http://127.0.0.1:{hub.http_port}/api/skills")).json()
    assert own == {
        "id": "own",
        "description": "Try own.",
        "examples": ["try the own skill"],
        "off": None,
        "needs_approval": False,
        "plugin": True,
    }
    assert {one["id"] for one in built_in if one["off"]} == {"weather", "news", "stocks", "search"}
    assert {one["id"] for one in built_in if not one["off"]} == {
        "calculator",
        "manual",
        "abilities",
    }
    guard = f"{IMPORTS}class Guard(Hook):\n  id, skills = 'guard', {[*ids, 'conversation']}\n"
    async with hub_with(tmp_path, guard=f"{guard}  def before_skill(self, action): pass") as hub:
        assert not troubles(hub)
