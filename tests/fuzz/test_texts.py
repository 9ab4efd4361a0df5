"""What people type and what strangers publish is read, or refused with a cause."""

import json
import re
from contextlib import suppress

from hypothesis import given
from starlette.requests import HTTPConnection

from roomtone.errors import Failure
from roomtone.firmware.settings import parse_pins
from roomtone_hub.actions.pin_words import PinWords
from roomtone_hub.channels.mqtt import say
from roomtone_hub.config import Config
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.documents import PASSAGE_CHARACTERS, passages_of
from roomtone_hub.research.page_text import read_page
from roomtone_hub.skills.news import skill as news
from roomtone_hub.skills.search import skill as search
from roomtone_hub.support.daily_hours import DailyHours
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.toml_file import ConfigError
from roomtone_hub.web.origins import why_foreign
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.wifi import WEAKEST_DBM, strongest_dbm
from roomtone_sim.scenario import load_scenario
from tests.fuzz.kit import NESTED, damaged, made_of, quick, spoilt, toml_files
from tests.hub.skills.test_online import RESULTS, RSS

MARKUP = ("<", ">", "</p>", "<b>", "<![", "<!--", "<?", "&#", "&#x0;", "9" * 5000, ";", " ", "\n")


def test_scenarios(tmp_path):
    config = Config(timezone="UTC", virtual_light=[{"name": "Lamp", "room": "hall"}])
    good = {
        "room": [{"name": "den", "next_to": ["hall"], "wall_db": 10}],
        "step": [{"room": "den", "say": "stop", "wait_s": 1, "expect_on": ["Lamp"]}],
    }
    playing, read = {"step": [{"room": "hall", "play": "a.wav"}]}, 0
    for text in [*toml_files(good), *toml_files(playing)]:
        (tmp_path / "a.toml").write_text(text)
        with suppress(ConfigError, StartupError):
            read += bool(load_scenario(tmp_path / "a.toml", config).rooms())
    assert read


def test_a_satellites_pairing_file(tmp_path):
    good = {"key": "a", "fingerprint": "b", "host": "hub", "port": 8721}
    for text in [json.dumps(good), NESTED, *map(json.dumps, spoilt(good))]:
        (tmp_path / "a").write_text(text)
        with suppress(ValueError):
            identity = Identity.load(tmp_path / "a")
            assert all(isinstance(getattr(identity, key), type(one)) for key, one in good.items())


@quick
@given(damaged(b"22:00-07:30"))
def test_daily_hours(written):
    with suppress(ValueError):
        hours = DailyHours.parse(written.decode())
        assert hours.start in hours
        assert hours.end not in hours
        assert DailyHours.parse(f"{hours.start:%H:%M}-{hours.end:%H:%M}") == hours


@quick
@given(made_of("light", "-", "=", " ", "GPIO", "48", "²", "٣"))
def test_a_boards_pins(written):
    with suppress(Failure):
        [gpio] = parse_pins([written]).values()
        assert written.strip().endswith(str(gpio))


@quick
@given(damaged(b" face | tus | link level\n wlan0: 0000   54.  -56.  -256"))
def test_the_kernels_wireless_table(table):
    dbm = strongest_dbm(table.decode(errors="replace"))
    assert dbm is None or WEAKEST_DBM <= dbm <= 0


@quick
@given(made_of(" four ", " forty ", " double ", " hundred ", " thousand ", " oh ", "7", "٣", "²"))
def test_a_pin_that_can_be_read_is_hidden(text):
    words = PinWords(load_language())
    hidden = words.hide(text, 4)
    if len(words.read(text) or "") >= 4:
        assert not re.search(r"\d|four|forty", hidden)


@quick
@given(damaged("\ufeffTea is {ready}\n".encode()))
def test_mqtt_announcements(payload):
    with suppress(say.Unspeakable):
        assert say._text(payload).isprintable()


@quick
@given(made_of(*MARKUP))
def test_a_strangers_words(text):
    line = plain(text, 300)
    assert line.isprintable()
    assert len(line) <= 300


@quick
@given(made_of(*MARKUP, "<script>", "<title>", "[1]", "<a b='"))
def test_web_pages(page):
    _, text = read_page(f"<p>Tea</p>{page}", is_html=True)
    assert text.startswith("Tea")
    assert all(line and line == " ".join(line.split()) for line in text.split("\n"))


@quick
@given(damaged(RSS))
def test_feeds(body):
    with suppress(ValueError):
        assert all(story.title.isprintable() for story in news._stories(body))


def test_search_results():
    good = {"results": RESULTS[1:]}
    for body in [NESTED, *map(json.dumps, spoilt(good))]:
        with suppress(ValueError):
            assert all(hit.url.startswith("https://") for hit in search._hits(body.encode()))


@quick
@given(made_of("# ", "\n", "[", "](", ")", "!", "word " * 150, "a" * 600))
def test_a_report_as_passages(markdown):
    passages = passages_of("Tea", markdown)
    assert passages
    assert all(len(one.removeprefix("Tea: ")) <= PASSAGE_CHARACTERS for one in passages)


@quick
@given(made_of("hub", ".", ":", "@", "[", "]", "/", "80", "127.0.0.1"))
def test_no_other_sites_host_passes_for_the_hubs(before):
    headers = [(b"host", f"{before}.example.org:8720".encode())]
    assert why_foreign(
        HTTPConnection({"type": "http", "scheme": "http", "headers": headers}), {"hub"}
    )
