"""A family whose toy voices differ in how loud they are."""

import asyncio
import base64
from dataclasses import replace

import httpx

from roomtone_hub.web.access import TOKEN_FILE
from roomtone_models.audio import RATE, from_float, level_db
from roomtone_models.errors import ModelError
from tests.kit import tones
from tests.kit.rooms import until
from tests.kit.toy_home import Home

ANNA, MAX, STRANGER = -12, -20, -28  # dB
MARK = b"a toy voiceprint of "


class Loudness:
    name = "loudness"

    def __init__(self):
        self.loads, self.passes_at = 0, []

    def load(self):
        self.loads += 1
        return self

    def voiceprint(self, speech):
        return MARK + b"%d" % level_db(speech) if len(speech) > 5 * RATE else None

    def identify(self, speech, voiceprints, expected=None):
        self.passes_at.append(self.clock())
        near = (n for n, one in voiceprints if abs(int(one[len(MARK) :]) - level_db(speech)) < 4)
        return next(near, None) if len(speech) > RATE // 2 else None


def home_with_voices(folder):
    home, model = Home(folder), Loudness()
    model.clock = asyncio.get_running_loop().time
    home.engines = replace(home.engines, load_talker_model=model.load)
    return home, model


async def api(home, method, path, **body):
    token = (home.hub.config.data_dir / TOKEN_FILE).read_text()
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as client:
        url = f"http://127.0.0.1:{home.hub.http_port}/api/voices{path}"
        return await client.request(method, url, json=body if method == "POST" else None)


async def enrol(home, person, db, words=30):
    audio = base64.b64encode(from_float(tones.speak("la " * words, db)).tobytes()).decode()
    return await api(home, "POST", "", person=person, audio=audio)


async def reply_to(home, text, db, wakes=True):
    room = home.room
    await (room.say(text, db=db) if wakes else room.utter(text, db=db))
    return await room.heard(quiet_s=1.5)


def on_disk(home):
    files = [one for one in home.hub.config.data_dir.rglob("*") if one.is_file()]
    return any(MARK in one.read_bytes() for one in files)


async def test_a_voice_is_learnt_in_a_minute_counts_once_approved_and_goes_for_good(tmp_path):
    home, model = home_with_voices(tmp_path)
    async with home:
        home.room = await home.own_satellite("hall")
        await reply_to(home, "what time is it", ANNA)
        assert not model.loads

        began = model.clock()
        assert "your name" in await reply_to(home, "learn my voice", ANNA)
        heard = await reply_to(home, "i am ana", ANNA, wakes=False)
        for sentence in home.hub.skills["voice"].wording.data["to_repeat"]:
            assert tones.plain(sentence) in heard
            heard = await reply_to(home, sentence, ANNA, wakes=False)
        assert "owner approves" in heard
        assert model.clock() - began < 60
        assert "ana" not in await reply_to(home, "who am i", ANNA)

        [waiting] = (await api(home, "GET", "")).json()
        assert (waiting["person"], waiting["model"]) == ("Ana", "loudness")
        await api(home, "POST", f"/{waiting['id']}/approve", person="Anna")
        await home.stop_hub()
        await home.start_hub()
        await until(lambda: home.room.core.connected and model.loads == 2)
        await asyncio.sleep(2)
        assert "anna" in await reply_to(home, "who am i", ANNA)
        assert "not sure" in await reply_to(home, "who am i", STRANGER)
        assert "not sure" in await reply_to(home, "forget my voice", STRANGER)

        assert "anna" in await reply_to(home, "forget my voice", ANNA)
        assert on_disk(home)
        assert "forgotten" in await reply_to(home, "yes", ANNA, wakes=False)  # too short to tell
        assert not on_disk(home)


async def test_each_has_their_own_things_language_and_limits_and_waits_no_longer(tmp_path):
    home, model = home_with_voices(tmp_path)
    german = tones.engines()
    home.engines = replace(home.engines, by_language={"de": german})
    home.settings["person"] = [
        {"name": "Max", "child": True, "may": ["cancel"], "may_not": ["announce"]},
        {"name": "Uta", "language": "de"},
    ]
    async with home:
        home.room = await home.own_satellite("hall")
        await reply_to(home, "turn on the hall lamp", ANNA)
        usual_s = home.room.reply_delay_s
        assert "too little" in (await enrol(home, "Anna", ANNA, words=3)).text
        for person, db in (("Anna", ANNA), ("Max", MAX), ("Uta", -36)):
            assert (await enrol(home, person, db)).is_success

        await reply_to(home, "turn on the hall lamp", ANNA)
        assert model.passes_at[0] < home.room.spoke_until
        assert home.room.reply_delay_s <= usual_s + 0.1

        await reply_to(home, "remind me in two hours to buy roses", ANNA)
        assert "roses" not in await reply_to(home, "what are my reminders", MAX)
        assert "roses" in await reply_to(home, "what are my reminders", ANNA)
        assert "grown" in await reply_to(home, "cancel all alarms", MAX)
        assert "grown" in await reply_to(home, "announce tea", MAX)
        await home.hub.responder.ask("set a timer for ten minutes", "hall")
        assert "cancelled" in await reply_to(home, "cancel the timer", MAX)
        assert "uhr" in await reply_to(home, "wie spät ist es", -36)

        assert "voiceprint" in await reply_to(home, "forget everything about me", ANNA)
        assert "forgotten" in await reply_to(home, "yes", ANNA, wakes=False)
        assert [one.person for one in home.hub.memory.voiceprints.all] == ["Max", "Uta"]

        model.name = "another"
        assert "not sure" in await reply_to(home, "who am i", MAX)
        assert all(one["is_outdated"] for one in (await api(home, "GET", "")).json())


async def test_a_model_that_cannot_be_fetched_is_reported_and_tried_again(tmp_path):
    home, model = home_with_voices(tmp_path)

    def load():
        if not model.load().loads > 1:
            raise ModelError("It is offline.")
        return model

    home.engines = replace(home.engines, load_talker_model=load)
    async with home:
        assert (await enrol(home, "Anna", ANNA)).status_code == 422
        assert ("voices", False, "It is offline.") in home.hub.health.statuses()
        assert (await enrol(home, "Anna", ANNA)).is_success
        assert all(one.ok for one in home.hub.health.statuses() if one.name == "voices")
