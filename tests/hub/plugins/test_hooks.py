import asyncio
import json
import sys

import pytest
from typer.testing import CliRunner

from benchmarks.scripted_llm import ScriptedLlm
from roomtone.commands import turns
from roomtone_hub.home.asker import Asker
from tests.kit.plugin_hub import IMPORTS, Site, documented, hub_with, say, skill, take, troubles
from tests.kit.rooms import until

WATCHER = f"""{IMPORTS}
seen = []
class Watcher(Hook):
    id = "watcher"
    def before_prompt(self, text, asker): return f"The cat is in the {{asker.room}}."
    def before_skill(self, action): seen.append(("before", action.intent, action.asker.channel))
    async def after_skill(self, action, result): seen.append(("after", result.text))
    def after_turn(self, trace): seen.append(("turn", trace.text)); trace.steps.clear()
"""


def hook(method, skills=()):
    return f"{IMPORTS}\nclass Tested(Hook):\n  id = 'tested'\n  skills = {skills}\n  {method}\n"


async def test_the_documented_guard_refuses_commands_routines_and_delays(tmp_path):
    routine = 'routine = [{ say = "party time", do = "turn on the lights" }]'
    async with hub_with(tmp_path, routine, guard=documented("NurseryGuard")) as hub:
        for text in ("turn on the lights", "party time", "turn on the lights in five minutes"):
            assert await say(hub, text, "nursery") == "Ask a grown-up."
        await asyncio.sleep(600)
        assert not hub.house.state_of("Lamp").on
        assert "Turned on" in await say(hub, "turn on the lights")
        allowed, refused, *_ = await hub.actions.recent(10)
    assert (allowed.outcome, refused.outcome, refused.refused_by) == ("done", "refused", "nursery")


@pytest.mark.parametrize("words", ["undo that", "cancel that", "I changed my mind"])
async def test_every_way_to_take_a_change_back_passes_the_guards_and_the_log(tmp_path, words):
    async with hub_with(tmp_path, guard=documented("NurseryGuard")) as hub:
        for room, is_allowed in (("nursery", False), ("kitchen", True)):
            await say(hub, "turn on the nursery lights")
            await say(hub, "turn off the nursery lights", room)
            assert await say(hub, words, room) == ("Undone." if is_allowed else "Ask a grown-up.")
            assert hub.house.state_of("Lamp").on == is_allowed
            [last] = await hub.actions.recent(1)
            assert (last.intent, last.outcome) == ("undo", "done" if is_allowed else "refused")


async def test_a_hook_sees_each_point_and_a_delayed_command_when_it_is_due(tmp_path):
    async with hub_with(tmp_path, watcher=WATCHER, own=skill("own")) as hub:
        trace = await hub.responder.ask("turn on the lights in one minute", "kitchen")
        await asyncio.sleep(90)
        await take(hub, "own", {}, Asker(None, "chat"))
        await asyncio.sleep(1)
    seen = sys.modules["roomtone_plugins.watcher"].seen
    assert [one[1:] for one in seen if one[0] == "before"] == [
        ("lights.on", "typed"),
        ("lights.on", "delayed"),
        ("own.run", "chat"),
    ]
    assert {("turn", trace.text), ("after", trace.reply), ("after", "Fine.")} <= set(seen)
    assert trace.steps


async def test_a_hook_adds_to_the_prompt_and_the_router_reaches_a_plugin(tmp_path):
    def fill(request):
        return {"skill": "own" if "gadget" in request.last else "none"}

    async with ScriptedLlm(talk="Hello.", fill=fill) as llm:
        model = ", ".join(f"{key} = {json.dumps(value)}" for key, value in llm.model().items())
        settings = f"assistant.model = [{{ {model} }}]"
        async with hub_with(tmp_path, settings, watcher=WATCHER, own=skill("own")) as hub:
            assert await say(hub, "tell me a joke") == "Hello."
            assert any("The cat is in the kitchen." in one.prompt for one in llm.requests)
            assert await say(hub, "wake the gadget") == "Fine."
            assert [one.intent for one in await hub.actions.recent(5)] == ["own.run"]


@pytest.mark.parametrize("body", ["1 / 0", "return ''", "return 0", "time.sleep(60)", "return ("])
async def test_a_guard_that_fails_refuses_but_stop_still_works(tmp_path, monkeypatch, body):
    monkeypatch.setattr("roomtone_hub.actions.hooks.AWAITED_WITHIN_S", 0.2)
    async with hub_with(tmp_path, tested=hook(f"def before_skill(self, action): {body}")) as hub:
        assert "tested guard isn't working" in await say(hub, "turn on the lights")
        assert not hub.house.state_of("Ceiling").on
        assert await say(hub, "stop") == ""
        assert any("tested.py" in name for name in troubles(hub))


@pytest.mark.parametrize(
    ("guard", "hint"),
    [
        (hook("def before_skill(self, action): return 'No.'", ["light"]), '"lights"'),
        (hook("def before_skil(self, action): return 'No.'"), '"before_skill"'),
    ],
    ids=["skill", "method"],
)
async def test_a_misspelt_guard_lets_nothing_through(tmp_path, guard, hint):
    async with hub_with(tmp_path, tested=guard) as hub:
        assert "tested guard isn't working" in await say(hub, "turn on the lights")
        assert f"did you mean {hint}" in "".join(troubles(hub).values())


async def test_a_guard_of_a_broken_skill_stops_nothing_else(tmp_path):
    guard = hook("def before_skill(self, action): return 'No.'", ["bins"])
    async with hub_with(tmp_path, tested=guard, bins="1 / 0") as hub:
        assert "Turned on" in await say(hub, "turn on the lights")


async def test_a_plugins_error_does_not_give_its_settings_away(tmp_path, caplog):
    leaky = skill("leaky", "raise ValueError('401 for ?k=' + self.settings['login']['key'])")
    settings = 'plugins.settings.leaky.login.key = "made-up-key"'
    async with hub_with(tmp_path, settings, leaky=leaky) as hub:
        await say(hub, "try the leaky skill")
        assert "401 for ?k=<key>" in "".join(troubles(hub).values())
    assert "made-up-key" not in caplog.text


async def test_no_reply_waits_for_a_hook_that_comes_after(tmp_path):
    hanging = hook("async def after_skill(self, *_): await asyncio.Event().wait()")
    failing = hook("def before_skill(self, action): 1 / 0", ["timer"]).replace(
        "'tested'", "'other'"
    )
    async with hub_with(tmp_path, hanging=hanging, failing=failing) as hub:
        assert "Turned on" in await say(hub, "turn on the lights")
        assert hub.skills.hooks.unawaited.running
        assert not troubles(hub)


async def test_the_action_log_says_who_did_what_and_outlasts_a_fact_with_the_same_words(tmp_path):
    async with hub_with(tmp_path) as hub:
        await say(hub, "remember that the spare key is under the blue pot")
        async for _ in hub.responder.answer_typed(
            "add spare key blue pot to the list", Asker("kitchen", "chat", "a", "sam")
        ):
            pass
        await say(hub, "turn on the lights")
        options = ["--actions", "--config", str(tmp_path / "house.toml")]
        shown = (await asyncio.to_thread(CliRunner().invoke, turns.app, options)).output
        assert "kitchen, chat, sam: list.add" in shown
        assert shown.count("blue pot") == 1  # for the list, and not for the memory
        [fact] = await hub.memory.facts(None)
        await hub.memory.forget([fact.id], None)
        lights, listed, _ = await hub.actions.recent(10)
    assert "blue pot" in listed.reply
    assert "Turned on" in lights.reply


async def test_the_action_log_outlives_a_restart_and_obeys_the_setting(tmp_path):
    async with hub_with(tmp_path) as hub:
        await say(hub, "add milk to the list")
    async with hub_with(tmp_path, "keep_transcripts_days = 0") as hub:
        await say(hub, "add eggs to the list")
        kept = [(one.intent, one.arguments, one.reply) for one in await hub.actions.recent(10)]
    assert kept == [("list.add", {}, "")] * 2


async def test_the_documented_connector_brings_a_device_and_survives_its_absence(tmp_path):
    state = {"ison": False}

    def relay(query):
        state["ison"] = {"on": True, "off": False}.get(query.get("turn"), state["ison"])
        return state

    async with Site(**{"0": relay}).running() as site:
        settings = f'plugins.settings.relay.url = "{site.url}"'
        async with hub_with(tmp_path, settings, relay=documented("Relay")) as hub:
            await say(hub, "turn on the pond pump")
            assert state["ison"]
            state["ison"] = False
            await asyncio.sleep(6)
            assert not hub.house.state_of("Pond Pump").on
            site.pages["0"] = lambda query: (200, "Content-Length: x\r\n", b"")
            await asyncio.sleep(6)
            assert (await hub.responder.ask("turn on the pond pump", "kitchen")).outcome == "failed"
            assert (
                "relay",
                False,
                "It is away: the relay does not answer",
            ) in hub.health.statuses()
            assert not troubles(hub)
        async with hub_with(tmp_path, settings) as hub:
            assert "Pond Pump" in hub.house.names()


async def test_the_manuals_new_kind_is_told_and_asked_like_any_other(tmp_path):
    conversation = {
        "set the cat feeder portion to 30": "Set the portion of the Cat Feeder to 30 g.",
        "turn the cat feeder up": "Set the portion of the Cat Feeder to 35 g.",
        "undo that": "Undone.",
        "switch the cat feeder to wet": "Set the food of the Cat Feeder to wet.",
        "tell the cat feeder to dispense": "Told the Cat Feeder to dispense.",
        "open the cat feeder": (
            "The Cat Feeder can only dispense, change its portion and change its food."
        ),
    }
    async with hub_with(tmp_path, pets=documented("Pets")) as hub:
        assert {text: await say(hub, text) for text in conversation} == conversation
        await until(lambda: hub.house.state_of("Cat Feeder").read("stock") == 470)
        reply = await say(hub, "what's the cat feeder's stock")
        assert reply == "The stock of the Cat Feeder is 470 g."
    async with hub_with(tmp_path) as hub:  # its table is stored with it
        assert hub.responder.plan("dispense the cat feeder", "hall").steps[0].targets


async def test_a_connector_cannot_let_its_own_door_open_or_list_nonsense(tmp_path):
    def connector(id, devices):
        return f"""{IMPORTS}
class Tested(Connector):
    id = {id!r}
    def devices(self): return {devices}
    def apply(self, device, change): sys.exit()
"""

    gate = connector("gate", "{Device('Gate', 'yard', Kind.DOOR, may_open=True): State()}")
    async with hub_with(
        tmp_path, gate=gate, odd=connector("odd", "{Device(5, None): State()}")
    ) as hub:
        assert [one.may_open for one in hub.house.devices if one.source] == [False]
        assert list(troubles(hub)) == ["plug-in Tested (odd.py)"]
