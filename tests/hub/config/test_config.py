import re
from ipaddress import ip_network
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_hub.config import Config, load_config
from roomtone_hub.config import file as config_file
from roomtone_hub.config.fields import Address
from roomtone_hub.support.toml_file import MAX_FILE_BYTES, ConfigError

HOUSE = """\
data_dir = "data"
timezone = "Europe/Paris"

[[satellite]]
room = " Living  Room "
uri = "tcp://Pi.local:10700"

[[virtual_light]]
name = "Café Lamp"
room = "KITCHEN"

[wyoming_service]
allow = ["192.168.1.7", "10.0.0.1/8"]
"""


@pytest.fixture
def load(tmp_path):
    def write_and_load(content):
        path = tmp_path / "house.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(path)

    return write_and_load


def test_a_house_is_read_and_tidied(load, tmp_path):
    config = load(HOUSE)
    assert config.data_dir == tmp_path / "data"
    assert config.zone.key == "Europe/Paris"
    assert [(s.room, s.uri) for s in config.satellite] == [
        ("living room", Address("pi.local", 10700))
    ]
    assert [(v.name, v.room) for v in config.virtual_light] == [("Café Lamp", "kitchen")]
    assert config.wyoming_service.allow == [ip_network("192.168.1.7/32"), ip_network("10.0.0.0/8")]


def test_a_name_may_hold_a_joined_emoji(load):
    name = "Lamp \U0001f469\u200d\U0001f373"
    assert load(HOUSE.replace("Café Lamp", name)).virtual_light[0].name == name


def test_by_default_only_the_paired_link_faces_the_network():
    config = Config()
    assert (config.http.host, config.wyoming_service) == ("127.0.0.1", None)


def test_without_a_path_the_users_own_file_is_read_if_it_exists(monkeypatch, tmp_path):
    monkeypatch.setattr(config_file, "default_config_path", lambda: tmp_path / "config.toml")
    assert load_config(None) == Config()
    (tmp_path / "config.toml").write_text("keep_transcripts_days = 0")
    assert load_config(None).keep_transcripts_days == 0


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(ConfigError, match=r"typo\.toml: No such file"):
        load_config(tmp_path / "typo.toml")


@pytest.mark.parametrize("saved", ["\ufeff" + HOUSE, HOUSE.replace("\n", "\r\n"), HOUSE.strip()])
def test_an_editor_does_not_change_the_meaning(load, saved):
    assert load(saved) == load(HOUSE)


def test_paths_are_beside_the_file_and_names_stay_names(load, tmp_path):
    (tmp_path / "models" / "mine").mkdir(parents=True)
    for written, meant in {
        "small.en": "small.en",
        "openai/whisper-base.en": "openai/whisper-base.en",
        "models/mine": tmp_path / "models/mine",
        "./missing": tmp_path / "missing",
        "word.tflite": tmp_path / "word.tflite",
        "~/voice.onnx": Path.home().resolve() / "voice.onnx",
    }.items():
        config = load(
            f"speech_to_text.model = '{written}'\n"
            f"speech.voice = '{written}'\n"
            f"wake_word.model = '{written}'"
        )
        found = {config.speech_to_text.model, config.speech.voice, config.wake_word.model}
        assert found == {str(meant)}


SATELLITE = '[[satellite]]\nroom = "hall"\nuri = "tcp://pi:1"\n'
MISTAKES = {
    "discovry = true": 'discovry: unknown key; did you mean "discovery"?',
    "[htpp]\nport = 1": 'did you mean "http"?',
    "[http]\nprot = 1": '[http] prot: unknown key; did you mean "port"?',
    "[http]\ndiscovery = false": "move it to the top of the file",
    "voice = 'x'": "it belongs in the section speech",
    "[link]\nzzz = 1": "the keys here are host, port",
    "[http]\nport = 70000": "[http] port: must be less than or equal to 65535",
    "[http]\nport = '80'": "without quotes",
    "[http]\nport = true": "whole number",
    "[http]\nhost = 'localhost:80'": "not a host name",
    "[http]\nhost = ''": "not a host name",
    "data_dir = ''": "data_dir: is empty",
    "timezone = 'Europe/Lodnon'": 'did you mean "Europe/London"?',
    "timezone = '../../etc/passwd'": "is not a time zone",
    "keep_transcripts_days = -1": "greater than or equal to 0",
    "[speech]\nengine = 'Pipper'": 'did you mean "piper"?',
    "[speech]\nservers = 'tcp://a:1'": "[speech] servers: must be a list",
    "[speech]\nservers = ['http://a:1']": "is not an address",
    "[[http]]": "under the heading [http]",
    "[satellite]\nroom = 'hall'": "under the heading [[satellite]]",
    SATELLITE + "[[satellite]]\nroom = 'a'": "[[satellite]] number 2, uri: is missing",
    SATELLITE.replace(":1", ""): 'write it like "tcp://',
    SATELLITE.replace("hall", " "): "room: a name must be",
    SATELLITE * 2: "tcp://pi:1 is listed twice",
    "[[virtual_light]]\nname = 'Lamp'\nroom = 'a'\n" * 2: "listed twice",
    "[wyoming_service]": "[wyoming_service] allow: is missing",
    "[wyoming_service]\nallow = []": "list at least one",
    "[wyoming_service]\nallow = ['pi.local']": "not an IP address",
    "[wyoming_service]\nallow = [1]": "not an IP address",
    "timezone = \u201cUTC\u201d": "curly quotes",
    "timezone =\u00a0'UTC'": "U+00A0",
    "timezone = UTC": 'key = "text"',
    'data_dir = "C:\\Users"': "single quotes",
    "discovery = true\ndiscovery = false\n": "Set each key once",
    HOUSE.encode("utf-16"): "Save it again as UTF-8",
    HOUSE.encode("latin-1"): "Save it again as UTF-8",
    "a = " + "[" * 5000: "",
    "#" * (MAX_FILE_BYTES + 1): "Is it the config file?",
}


@pytest.mark.parametrize(("content", "advice"), MISTAKES.items(), ids=lambda text: ascii(text[:30]))
def test_a_mistake_names_the_file_the_key_and_the_fix(load, content, advice):
    with pytest.raises(ConfigError, match=r"house\.toml") as raised:
        load(content)
    assert advice in str(raised.value)


@given(host=st.ip_addresses().map(str) | st.just("pi-2.local"), port=st.integers(1, 65535))
def test_an_address_reads_back_as_it_prints(host, port):
    assert Address.parse(str(Address(host, port))) == Address(host, port)


def test_the_manuals_example_loads_and_the_manual_names_every_key(load, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/reference/config.md").read_text(encoding="utf-8")
    assert load(re.search("```toml\n(.*?)```", manual, re.DOTALL)[1]).satellite
    for section in (Config, *config_file.Section.__subclasses__()):
        if section.__module__ == Config.__module__:
            for key in section.model_fields:
                assert re.search(rf"`\[*{key}\]*`", manual), key
