"""A skill is one folder and one line in the list, and nothing else knows its intents."""

import asyncio
import importlib
import re
import tomllib
from pathlib import Path

import roomtone_hub
from roomtone_hub.app import responder
from tests.kit.plugin_hub import hub_with, say

HUB = Path(roomtone_hub.__file__).parent

CODE = """
from roomtone_hub.actions.permission import ActionKind
from roomtone_hub.actions.skill import Outcome, Skill


class Fountain(Skill):
    id = "fountain"
    delayable = True
    action_kinds = {"fountain.drain": ActionKind.RISKY}
    done = []

    def foresee(self, step, room):
        return Outcome(self.wording.say("done"))

    async def carry_out(self, step, room):
        self.done.append(step.intent)
        return self.foresee(step, room)
"""
WORDS = """
ability = "work the fountain"
sentences = [
    { intent = "fountain.start", say = ["spout the fountain"] },
    { intent = "fountain.still", say = ["still the fountain"] },
    { intent = "fountain.drain", say = ["drain the fountain"] },
]

[intents]
"fountain.start" = { words = "start the fountain", opposite = "fountain.still" }
"fountain.still" = { words = "still the fountain" }
"fountain.drain" = { words = "drain the fountain" }

[replies]
done = "Splash."
"""


async def test_a_new_skill_is_heard_listed_delayed_approved_and_logged(tmp_path, monkeypatch):
    (folder := tmp_path / "fountain").mkdir()
    (folder / "skill.py").write_text(CODE)
    (folder / "skill.en.toml").write_text(WORDS)
    monkeypatch.syspath_prepend(tmp_path)
    fountain, built_in = importlib.import_module("fountain.skill").Fountain, responder.all_skills
    monkeypatch.setattr(responder, "all_skills", lambda s: [*built_in(s), fountain(s.language)])

    async with hub_with(tmp_path) as hub:
        assert "work the fountain" in await say(hub, "what can you do")
        reply = await say(hub, "spout the fountain for ten minutes")
        assert reply == "Splash. I'll still the fountain in 10 minutes."
        await asyncio.sleep(610)
        assert await say(hub, "drain the fountain") == "Shall I drain the fountain?"
        assert fountain.done == ["fountain.start", "fountain.still"]
        assert await say(hub, "yes") == "Splash."
        assert (await hub.actions.recent(1))[0].intent == "fountain.drain"


def test_no_file_names_an_intent_of_another_skill():
    # Their whole job is to make other skills' steps, from Home Assistant's intents or a table.
    makers = {*HUB.glob("app/intents/*"), HUB / "understanding/device_steps.py"}
    files = {*HUB.rglob("*.py"), *HUB.rglob("*.toml")} - makers
    unread = re.compile(r"# [^\n]*|\n\[checks\].*", re.DOTALL)  # a language's checks are tests
    code = {path: unread.sub("", path.read_text(encoding="utf-8")) for path in files}
    named = []
    for words in HUB.glob("skills/**/skill.en.toml"):
        sentences = tomllib.loads(words.read_text(encoding="utf-8")).get("sentences", [])
        intents = {one["intent"] for one in sentences if "." in one.get("intent", "")}
        others = [path for path in files if words.parent not in path.parents]
        named += [(path, one) for one in intents for path in others if f'"{one}"' in code[path]]
    assert not named
