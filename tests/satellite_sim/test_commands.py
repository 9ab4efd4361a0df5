"""`roomtone sim` and `roomtone demo`, as a user runs them."""

import asyncio
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from roomtone.cli import main
from roomtone.commands import demo
from roomtone.commands.sim import _story, play
from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import Config, load_config
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.home.devices import Device
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import read_audio, write_wav
from roomtone_sim.exchange import Exchange, Said
from roomtone_sim.home import private_config
from roomtone_sim.people import Person
from roomtone_sim.playback import Playback
from roomtone_sim.scenario import Step
from roomtone_sim.sound import silence
from tests.kit.paths import ROOT
from tests.kit.plugin_hub import IMPORTS, install, skill

MANUAL = (ROOT / "docs/reference/scenarios.md").read_text()
HOUSE, EVENING = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
STEP = '[[step]]\nroom = "kitchen"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roomtone.commands.sim.start_logging", lambda level: None)
    Path("house.toml").write_text(f'data_dir = "data"\n{HOUSE}')


def sim(*arguments):
    """Return 0, or the message that it failed with."""
    with pytest.raises(SystemExit) as ended:
        main(["sim", "--config", "house.toml", *arguments])
    return ended.value.code


def run_scenario(text):
    Path("evening.toml").write_text(text)
    return sim("--scenario", "evening.toml")


def test_the_manual_s_scenario_passes_and_leaves_the_user_s_data_alone():
    assert run_scenario(EVENING) == 0
    assert not Path("data").exists()


def test_a_scenario_has_the_plug_ins_and_copies_of_the_connected_devices():
    relay = f"""{IMPORTS}
class Relay(Connector):
    id = "relay"
    def devices(self):
        open("reached", "w").close()
        return []
    def apply(self, device, change):
        open("reached", "w").close()
"""
    install(Path(), weekly=skill("garden", "return 'Water the roses.'"), relay=relay)
    for service, name in [(HOME_ASSISTANT, "Floor Lamp"), ("relay", "Spot")]:
        device = Device(name, "Conservatory", source=service, address="light.one")
        Connection(Path("data"), service).save_devices([device])
    step = '[[step]]\nroom = "conservatory"\npress_button = true\n'
    lights = 'say = "turn on the lights"\nexpect_on = ["Floor Lamp", "Spot"]\n'
    plugged = 'say = "try the garden skill"\nexpect_reply = "roses"\n'
    assert run_scenario(step + lights + step + plugged) == 0
    assert not Path("reached").exists()


def test_each_unmet_expectation_is_shown_and_fails_the_run(capsys):
    wishes = 'expect_intents = ["clock.query"]\nexpect_reply = "noon"\nexpect_on = ["desk lamp"]'
    assert run_scenario(f'{STEP}say = "good evening"\n{wishes}') == "1 of 1 steps went wrong."
    shown = capsys.readouterr().out
    for complaint in ("did not wake", "clock.query", '"noon"', "was silent", "desk lamp to be on"):
        assert complaint in shown


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "step: write each one under its own [[step]] heading"),
        ('[step]\nroom = "kitchen"', "step: write each one under its own [[step]] heading"),
        (STEP, "[[step]] number 1: does nothing; add say"),
        (f'{STEP}sya = "hi"', 'number 1, sya: unknown key; did you mean "say"?'),
        (f'{STEP}say = "?!"', "say: must be some words"),
        (f'{STEP}wait_s = "3"', "wait_s: must be a number, without quotes"),
        (f"{STEP}wait_s = nan", "wait_s: must be from 0 to 3600"),
        (f'{STEP}play = "gone.wav"', "play: Cannot read gone.wav"),
        (f'{STEP}wait_s = 1\nexpect_on = ["Desk Lam"]', 'did you mean "desk lamp"?'),
        (f'{STEP}wait_s = 1\nexpect_on = "Desk Lamp"', "expect_on: must be a list"),
        ('[[step]]\nroom = "kitchn"\nwait_s = 1', 'room: "kitchn" is not known; did you mean'),
        (f"{STEP}say = \u201chi\u201d", "curly quotes"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(text, complaint):
    message = run_scenario(text)
    assert message.startswith("evening.toml")
    assert complaint in message


def test_a_private_hub_is_given_no_address_to_dial_or_serve(tmp_path):
    peer = "tcp://127.0.0.1:1"
    theirs = {
        "satellite": [{"room": "hall", "uri": peer}],
        "speech": {"servers": [peer]},
        "speech_to_text": {"servers": [peer]},
        "wyoming_service": {"allow": ["127.0.0.1"]},
        "broker": {},
        "mqtt": {"host": "127.0.0.1", "port": 1},
        "data_dir": tmp_path / "theirs",  # which holds the logins for Hue and Home Assistant
    }
    private = private_config(Config.model_validate(theirs), tmp_path)
    assert private.broker is private.mqtt is None
    assert private.satellite == private.speech.servers == private.speech_to_text.servers == []
    assert (private.wyoming_service, private.discovery, private.data_dir) == (None, False, tmp_path)
    assert {(each.host, each.port) for each in (private.http, private.link)} == {("127.0.0.1", 0)}


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--room", "kitchen"], "Give --room with one of"),
        (["--room", "kitchen", "--say", " "], "--say must be some words"),
        (["--room", "kitchen", "--wav", "house.toml"], "not an audio file"),
        (["--room", "kitchen", "--wav", "silent.wav"], "is silent"),
        (["--room", "kitchen", "--say", "hello"], "No hub is running"),
    ],
)
def test_what_cannot_be_said_is_explained(arguments, complaint):
    write_wav(Path("silent.wav"), Audio(from_float(silence(1)), RATE))
    assert complaint in sim(*arguments)


@pytest.mark.real_time
async def test_a_recording_without_the_wake_word_reaches_a_hub_that_keeps_no_words(
    capsys, tmp_path
):
    words = Person().saying("turn on the kitchen lights").wave
    write_wav(Path("memo.wav"), Audio(from_float(words / 10), RATE).at_rate(44100))
    config = private_config(load_config(Path("house.toml")), tmp_path / "data")
    async with running_hub(config.model_copy(update={"keep_transcripts_days": 0})) as hub:
        assert await asyncio.to_thread(sim, "--room", "Kitchen", "--wav", "memo.wav") == 0
        assert hub.house.state_of("Kitchen Ceiling").on
    assert re.search(
        r"the button.*lights\.on.*ms from the last", capsys.readouterr().out, re.DOTALL
    )


async def test_the_demo_s_conversation_goes_right_and_is_saved(tmp_path):
    await play(demo.SCENARIO, demo.house_with_music(tmp_path / "music"), Path("demo.wav"))
    assert read_audio(Path("demo.wav")).seconds > 20


def test_a_sound_before_the_last_word_is_not_shown_as_a_reply_time():
    said = Said(SimpleNamespace(start=1, end=3), Playback(True, start=2.5, end=4))
    story = dict(_story(Step(room="hall", say="stop"), Exchange([said], woke=True)))
    assert story == {"said": "stop", "cut in": "500 ms before the last word"}
