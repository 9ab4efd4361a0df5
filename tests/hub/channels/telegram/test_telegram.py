import asyncio
import io
import json
import logging
import time
from contextlib import asynccontextmanager
from itertools import count

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scripted_llm import HANG, Say
from roomtone_hub.actions.pin import store_pin
from roomtone_hub.channels.telegram import buttons, chats
from roomtone_hub.channels.telegram.bot import in_messages
from roomtone_hub.channels.telegram.settings import AllowedChat, SettingsFile, TelegramSettings
from roomtone_hub.language.language import load_language
from roomtone_models.audio import RATE, from_float
from tests.kit import tones
from tests.kit.fake_telegram import ALEX, BOT, GROUP, SAM, STRANGER, TOKEN, Telegram
from tests.kit.rooms import clock, until
from tests.kit.toy_home import Home
from tests.kit.typed_house import PIN, PNG, calendar

LAMP, HEAT, QUESTION = "turn on the lamp", "turn on the heater", "what is the capital of France"


def reply_of(module, key):
    return load_language().wording_of(module.__file__).say(key)


@asynccontextmanager
async def connected(data_dir):
    now = calendar()
    async with Telegram(lambda: now().timestamp()) as telegram:
        allowed = [
            AllowedChat(id=SAM, title="Sam", user=SAM, person="sam"),
            AllowedChat(id=ALEX, title="Alex", user=ALEX, person="alex", chat_only=True),
            AllowedChat(id=GROUP, title="Us", user=SAM, chat_only=True),
        ]
        settings = TelegramSettings(token=TOKEN, username=BOT, server=telegram.url, chats=allowed)
        SettingsFile(data_dir).save(settings)
        yield telegram


@pytest.fixture
def telegram(tmp_path):
    return connected(tmp_path / "data")


async def next_reply(telegram, chat=SAM, within_s=60):
    before = len(telegram.sent(chat))
    await until(lambda: len(telegram.sent(chat)) > before, within_s)
    return telegram.texts(chat)[-1]


async def ask(telegram, text="", chat=SAM, **more):
    telegram.write(text, chat, **more)
    return await next_reply(telegram, chat)


def opus(*parts):
    waves = [tones.speak(p) if isinstance(p, str) else tones.pause(p) for p in parts]
    frame = av.AudioFrame.from_ndarray(from_float(np.concatenate(waves))[None], "s16", "mono")
    frame.rate = RATE
    with av.open(note := io.BytesIO(), "w", format="ogg") as file:
        stream = file.add_stream("libopus", rate=RATE, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return note.getvalue()


async def test_only_allowed_people_in_allowed_chats_are_heard(telegram, house):
    telegram.write(LAMP, STRANGER)
    telegram.write("/start 0123456789abcdef0123", STRANGER)
    telegram.write(f"@{BOT} {LAMP}", GROUP, STRANGER)
    telegram.write(f"@{BOT} {LAMP}", GROUP - 1, SAM)
    telegram.write(LAMP, GROUP, SAM)  # to the others there
    telegram.write(LAMP, date="of no known shape")
    for words in (LAMP, "/new"):
        assert await ask(telegram, words, forward_origin={"type": "user"}) == reply_of(
            chats, "forwarded"
        )
    assert not house.is_on("Lamp")
    assert [name for name, _ in telegram.calls].count("sendMessage") == 2

    telegram.write(chat=GROUP, sender=SAM, migrate_to_chat_id=GROUP - 7)
    await ask(telegram, f"@{BOT.upper()}, {LAMP}", GROUP - 7, sender=ALEX)
    assert house.is_on("Lamp")


async def test_a_running_hub_takes_the_code_once_and_drops_a_removed_chat(telegram, house):
    settings = (file := SettingsFile(house.data_dir)).load()
    code = settings.invite("kim", False, time.time())
    file.save(settings)
    assert await ask(telegram, f"/start {code}", STRANGER) == reply_of(chats, "help")
    telegram.write(f"/start {code}", STRANGER + 1)
    await ask(telegram, "/help")
    assert [chat.person for chat in file.load().trusted()] == ["sam", "kim"]
    file.save(settings)
    telegram.write(LAMP, STRANGER)
    await ask(telegram, "/help")
    assert not house.is_on("Lamp")


async def test_a_persons_memory_stays_out_of_the_group(telegram, house):
    await ask(telegram, "remember that my bicycle is red")
    assert "bicycle" in await ask(telegram, "what do you know about me")
    assert "bicycle" not in await ask(
        telegram, f"@{BOT} what do you know about me", GROUP, sender=SAM
    )
    assert "on trust" in await ask(telegram, f"@{BOT} this is Sam", GROUP, sender=ALEX)
    assert "bicycle" not in await ask(
        telegram, f"@{BOT} what do you know about me", GROUP, sender=ALEX
    )


async def test_a_long_reply_arrives_whole_through_a_429_and_an_outage(telegram, house):
    house.llm.talk = words = " ".join(f"<b>{'😀' * 40}{number}." for number in range(60))
    telegram.refusals, began = [(429, {"retry_after": 40}), (500,)], telegram.now()
    telegram.write(QUESTION)
    await until(lambda: len(telegram.sent()) == 2, 100)
    assert " ".join(telegram.texts()).count("😀") == words.count("😀")
    assert telegram.sent()[0]["at"] >= began + 40
    assert "parse_mode" not in telegram.sent()[0]


@given(st.lists(st.tuples(st.sampled_from(["a", "😀", " ", "\n", ". "]), st.integers(1, 3000))))
def test_splitting_loses_nothing_and_fits(runs):
    text = "".join(piece * times for piece, times in runs)
    messages = list(in_messages(text))
    assert "".join("".join(messages).split()) == "".join(text.split())
    assert all(0 < len(one.encode("utf-16-le")) <= 2 * 4096 for one in messages)


async def test_a_command_that_waited_out_an_outage_is_not_carried_out(telegram, house, caplog):
    caplog.set_level(logging.DEBUG)
    telegram.is_down = True
    telegram.write(LAMP)
    await asyncio.sleep(600)
    assert not next(one.ok for one in house.hub.health.statuses() if one.name == "Telegram")
    telegram.is_down = False
    assert await next_reply(telegram) == reply_of(chats, "stale")
    assert not house.is_on("Lamp")
    await ask(telegram, LAMP)
    assert house.is_on("Lamp")
    assert caplog.text.count("Telegram is not answering") == 1
    assert TOKEN.partition(":")[2] not in caplog.text


async def test_a_restart_repeats_nothing_and_owns_up(telegram, house):
    house.llm.talk = Say(after_s=HANG)
    telegram.write("add milk to the shopping list")
    telegram.write(QUESTION)
    unconfirmed = list(telegram.updates)
    await until(lambda: house.llm.talks)
    await house.stop()
    telegram.updates = unconfirmed
    await house.start()
    await asyncio.sleep(10)
    assert telegram.texts()[1:] == [reply_of(chats, "restarted")]
    assert len(house.llm.talks) == 1


async def test_after_a_silent_week_update_ids_may_start_lower(telegram, house):
    await ask(telegram, "/help")
    await house.stop()
    telegram.ids, telegram.updates = count(5), []
    path = SettingsFile(house.data_dir).progress_path
    kept = json.loads(path.read_text())
    path.write_text(json.dumps(kept | {"offset_at": kept["offset_at"] - 8 * 24 * 3600}))
    telegram.write(LAMP)
    await house.start()
    await until(lambda: house.is_on("Lamp"))


async def test_cancel_closes_the_llms_request(telegram, house):
    house.llm.talk = Say(after_s=HANG)
    telegram.write(QUESTION)
    await until(lambda: house.llm.talks)
    assert await ask(telegram, "/cancel") == "Stopped."
    await until(lambda: house.llm.talks[0].closed_at, 1)


async def test_voice_notes_and_photos(telegram, house):
    assert (await ask(telegram, voice=telegram.file(opus(LAMP)))).startswith(f"“{LAMP}”\n")
    assert house.is_on("Lamp")
    across_a_cut = opus(11.5, "turn off the lamp", 3)
    await ask(telegram, voice=telegram.file(across_a_cut))
    assert not house.is_on("Lamp")
    assert "no words" in await ask(telegram, voice=telegram.file(opus(1.0)))
    assert "couldn't play" in await ask(telegram, voice=telegram.file(b"not sound"))
    assert "5 MiB" in await ask(telegram, voice=telegram.file(bytes(6 * 2**20)))

    house.llm.talk, sizes = "A red bicycle.", [telegram.file(b""), telegram.file(PNG)]
    assert "bicycle" in await ask(telegram, photo=sizes, caption="what is this")
    assert "JPEG" in await ask(telegram, document=telegram.file(b"%PDF"))


async def test_a_voice_note_waits_for_a_room_that_is_speaking(telegram, tmp_path):
    async with Home(tmp_path / "data") as home:
        note = telegram.file(opus("what time is it"))
        speaking = asyncio.create_task(home.kitchen.say("turn on the", 1.5, "kitchen lights"))
        await until(lambda: "turn on the" in " ".join(home.engines.transcriber.requests))
        await ask(telegram, voice=note)
        await speaking
        assert home.engines.transcriber.requests[-1] == "what time is it"
        assert home.lit() == {"kitchen"}


async def test_a_button_is_for_one_action_in_a_trusted_chat_once(telegram, house):
    await ask(telegram, HEAT)
    replaced = telegram.buttons()["Yes"]
    await ask(telegram, "turn off the heater")
    assert "dashboard" in await ask(telegram, HEAT, ALEX)
    await until(lambda: "From alex" in telegram.texts()[-1])
    yes = telegram.buttons()["Yes"]
    await ask(telegram, "yes", ALEX)
    telegram.press(yes, STRANGER)
    for data, chat in ((yes, ALEX), (replaced, SAM)):
        telegram.press(data, chat)
        assert await next_reply(telegram, chat) == reply_of(buttons, "gone")
    assert not house.is_on("Heater")

    telegram.press(yes)
    assert "Heater" in await next_reply(telegram)
    assert house.is_on("Heater")
    await until(lambda: "Your request to turn on the Heater was" in telegram.texts(ALEX)[-1])
    telegram.press(yes)
    assert await next_reply(telegram) == reply_of(buttons, "gone")


async def test_a_door_takes_the_pin_and_the_message_with_it_is_deleted(telegram, house):
    await ask(telegram, f"@{BOT} unlock the front door", GROUP, sender=SAM)
    await ask(telegram, f"@{BOT} {PIN}", GROUP, sender=SAM)
    await ask(telegram, "unlock the front door")
    [no] = telegram.buttons().values()
    telegram.press(no.replace("No", "Yes"))
    await next_reply(telegram)
    assert not house.is_on("Front Door")
    assert await ask(telegram, PIN) == "Unlocked the Front Door."
    assert len(telegram.sent(method="deleteMessage")) == 1
    await house.stop()
    assert PIN.encode() not in house.stored()


async def test_a_reminder_for_a_room_with_no_speaker_outlasts_a_restart(telegram, house):
    await house.hub.responder.ask("remind me in one minute to feed the cat", "study")
    telegram.refusals = [(500,)] * 100
    await until(lambda: len(telegram.refusals) < 99, 200)
    await house.stop()
    telegram.refusals.clear()
    await house.start()
    await asyncio.sleep(200)
    assert ["feed the cat" in text for text in telegram.texts()] == [True]
    assert not telegram.sent(ALEX) + telegram.sent(GROUP)


@pytest.mark.parametrize("is_running", [True, False])
async def test_a_new_pin_is_taken_out_of_a_reminder_on_its_way(telegram, house, is_running):
    await house.hub.responder.ask("remind me in one minute to text Kim 7306 or 2030", "study")
    telegram.refusals = [(500,)] * 100
    await until(lambda: len(telegram.refusals) < 99, 200)
    if not is_running:
        await house.stop()
    store_pin(house.data_dir, "7306")
    if not is_running:
        await house.start()
    await asyncio.sleep(5)
    assert "… or 2030" in SettingsFile(house.data_dir).progress_path.read_text()
    telegram.refusals.clear()
    await asyncio.sleep(200)
    assert ["… or 2030" in text for text in telegram.texts()] == [True]


async def test_what_was_set_in_telegram_comes_there_on_time(telegram, house):
    await ask(telegram, "remind me in one minute to feed the cat")
    set_at = clock()
    assert await next_reply(telegram, within_s=200) == "This is your reminder to feed the cat."
    assert clock() - set_at < 65
    await ask(telegram, "set a timer for ten seconds")
    assert "timer" in await next_reply(telegram, within_s=15)


async def test_a_reminder_rings_at_home_if_the_bot_is_blocked(telegram, tmp_path):
    async with Home(tmp_path / "data") as home:
        await ask(telegram, "remind me in one minute to stir")
        telegram.refusals = [(403,)] * 10
        await until(lambda: home.kitchen.sounded_at or home.bedroom.sounded_at, 70)
        [status] = [one for one in home.hub.health.statuses() if one.name == "Telegram"]
        assert (status.ok, "Unblock" in status.detail) == (False, True)


@pytest.mark.parametrize("someone", ["answers", "is sensed", None])
async def test_a_reminder_that_rang_is_sent_unless_someone_was_there(telegram, tmp_path, someone):
    async with Home(tmp_path / "data") as home:
        if someone == "is sensed":
            home.hub.readings.report("kitchen", "radar", "presence", True)
        await home.hub.responder.ask("remind me in five seconds to stir", "kitchen")
        await until(lambda: home.kitchen.sounded_at)
        await asyncio.sleep(5)
        if someone == "answers":
            await home.kitchen.say("stop")
        await asyncio.sleep(80)
    assert telegram.texts() == ([] if someone else ["This is your reminder to stir."])
