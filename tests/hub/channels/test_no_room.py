from roomtone_hub.home.asker import Asker
from tests.kit.rooms import until
from tests.kit.toy_home import Home


async def test_a_chat_in_no_room_loses_nothing_and_names_no_empty_room(tmp_path):
    async with Home(tmp_path) as home:

        async def chat(text):
            *_, trace = [
                part
                async for part in home.hub.responder.answer_typed(text, Asker(None, "chat", "main"))
            ]
            return trace.reply

        home.hub.readings.report("kitchen", "radar", "presence", True)
        home.hub.readings.report("bedroom", "probe", "temperature", 19)
        assert "bedroom" in await chat("what's the temperature")
        assert await chat("turn down the volume") == "In which room?"
        await chat("the bedroom")
        assert home.hub.switchboard.volume("bedroom").percent < 100
        assert "needs a room" in await chat("wake me at 7 am")
        assert "bedroom" in await chat("set an alarm for 7 AM in the bedroom")
        await chat("remind me in two seconds to stir")
        await until(lambda: home.kitchen.sounded_at)
        assert not home.bedroom.sounded_at
