import base64
import re

import pytest

from roomtone_hub.config import load_config
from roomtone_hub.support.toml_file import ConfigError

KEY = base64.b64encode(bytes(range(200, 232))).decode()
DEVICE = '[[satellite]]\nroom = "kitchen"\nuri = "esphome://voice.local"\n'


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, mode=0o600):
        file = tmp_path / "config.toml"
        file.write_text(f'timezone = "UTC"\n{text}', encoding="utf-8")
        file.chmod(mode)
        return load_config(file)

    return write_and_load


def test_the_port_is_optional_and_the_key_is_hidden(load, warnings):
    config = load(f'{DEVICE}key = " {KEY} "')

    assert str(config.satellite[0].uri) == "esphome://voice.local:6053"
    assert config.satellite[0].key.get_secret_value() == KEY
    assert KEY not in repr(config)
    assert not warnings()


def test_a_key_that_others_can_read_is_pointed_out(load, warnings):
    load(f'{DEVICE}key = "{KEY}"', mode=0o644)
    assert "chmod 600" in warnings()[0]


MISTAKES = {
    f'{DEVICE}key = "{KEY[:-1]}"': "44 characters",
    f'{DEVICE}key = "{KEY[:-1]}é"': "44 characters",
    f'{DEVICE}key = ""': "44 characters",
    f"{DEVICE}key = {KEY}": "not valid TOML",
    f'{DEVICE}key: "{KEY[:-1]}"': "not valid TOML",
    f"{DEVICE}key = \u201c{KEY}\u201d": "curly quotes",
    f"{DEVICE}{KEY}": "not valid TOML",
    f'{DEVICE}psk = "{KEY}"': "unknown key",
    DEVICE.replace("voice", f"{KEY}@voice"): "not an address",
    DEVICE.replace("esphome:", "esp:"): "esphome://",
    DEVICE + DEVICE.replace("local", "local:6053"): "twice",
    f'[[satellite]]\nroom = "a"\nuri = "tcp://pi:1"\nkey = "{KEY}"': "only for a uri",
    '[speech]\nservers = ["esphome://voice.local:6053"]': "not an address",
}


@pytest.mark.parametrize("text", MISTAKES, ids=MISTAKES.values())
def test_a_mistake_gets_its_cure_and_never_shows_the_key(load, text):
    with pytest.raises(ConfigError, match=MISTAKES[text]) as refusal:
        load(text)
    assert KEY[8:24] not in str(refusal.value)


def test_the_manuals_example_loads(load, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/guide/satellites.md").read_text(encoding="utf-8")
    example = re.search("```toml\n(.*?)```", manual, re.DOTALL)[1]
    assert load(example.replace("THE DEVICE'S KEY", KEY)).satellite[0].key
