from contextlib import asynccontextmanager

from roomtone_hub.actions.hooks import GUARD, LoadedHook
from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from tests.kit.device_home import PIN, talking
from tests.kit.fake_home_assistant_agent import FakeWithAgent
from tests.kit.rooms import until

DEVICES = 'device = [{ name = "Front Door", may_open = true }, { name = "Iron", confirm = true }]\n'


@asynccontextmanager
async def connected(folder, settings="home_assistant.fallback = true"):
    store_pin(folder / "data", PIN)
    async with FakeWithAgent() as server:
        server.add("switch.iron", "off")
        server.own_sentences = {"movie time": "trigger", "open sesame": "custom"}
        Connection(folder / "data", HOME_ASSISTANT).save_login(server.login)
        async with talking(folder, DEVICES + settings) as home:
            await until(lambda: home.hub.readings.latest())
            yield home, server


async def test_it_is_off_unless_the_owner_chooses(tmp_path):
    async with connected(tmp_path, "") as (home, server):
        assert "didn't understand" in await home.say("bestir the kettle")
        assert not server.processed


async def test_only_what_is_known_and_unguarded_is_passed_on(tmp_path):
    async with connected(tmp_path) as (home, server):
        assert await home.say("bestir the kettle") == "Turned it"
        assert await home.say("how fares the front door") == "It is locked"
        await home.say("turn off the kettle")
        refusals = {
            "becalm the front door": "could open a door",
            "bestir the welcome": "could open a door",
            "movie time": "can't tell what it would do",
            "open sesame": "can't tell what it would do",
            "bestir the every one": "can't tell what it would do",
            "bestir the private": "didn't understand",
            "bestir the nonesuch": "didn't understand",
            "don't bestir the kettle": "haven't changed anything",
            "mumble mumble": "didn't understand",
        }
        for text, reply in refusals.items():
            assert reply in await home.say(text), text

        server.can_debug = False
        assert "didn't understand" in await home.say("bestir the kettle")
        server.can_debug = True
        guard = LoadedHook("curfew", None, {GUARD: None}, frozenset({"device"}))
        home.hub.skills.hooks.loaded.append(guard)
        assert "plug-in guards" in await home.say("bestir the kettle")
        assert server.processed == ["bestir the kettle", "how fares the front door"]


async def test_a_yes_is_needed_as_usual_and_holds_only_for_what_was_asked(tmp_path):
    async with connected(tmp_path) as (home, server):
        guest = Asker("kitchen", "telegram-guest", "g")
        *_, trace = [part async for part in home.responder.answer_typed("bestir the iron", guest)]
        assert "need approval on the dashboard" in trace.reply

        assert await home.say("bestir the iron") == "Shall I have Home Assistant change the Iron?"
        server.own_sentences["bestir the iron"] = "trigger"
        assert "did nothing" in await home.say("yes")
        assert not server.processed

        del server.own_sentences["bestir the iron"]
        await home.say("bestir the iron")
        await home.say("yes")
        assert server.entities["switch.iron"]["state"] == "on"
