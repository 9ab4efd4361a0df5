import pytest

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.skills.manual import skill as manual
from tests.kit.text_home import Home


async def test_the_hub_explains_itself_briefly_with_no_llm(tmp_path):
    async with Home(tmp_path).running() as home:
        assert (await home.say("How do you work?")).startswith("Satellites in each room listen")
        reply = await home.say("how do your routines work")
        assert "routine" in reply
        assert len(reply) < 500
        assert "found nothing" in await home.say("how does your xylophone work")


@pytest.mark.parametrize(
    ("topic", "start", "end"),
    [
        ("backups", "A backup is one zip file", "keep it somewhere safe."),
        ("music", "Roomtone plays your own music", "an album or a station."),
        ("voice", "The hub speaks with Piper", "in the config file."),
        ("plugins", "A plug-in is one small", "code that you trust."),
        ("falling notes", "The satellite cannot reach the hub.", "the hub."),
    ],
)
async def test_one_paragraph_is_spoken_and_from_the_plainest_page(topic, start, end):
    answer = await manual.Manual(load_language(), None).run(manual.Topic(topic=topic), Asker())
    spoken = answer.partition("\n\n")[0]
    assert spoken.startswith(start)
    assert spoken.endswith(end)


async def test_an_installed_wheel_is_read_and_nothing_private_is(tmp_path, monkeypatch):
    for name, text in {
        "roomtone_docs/guide/timers.md": "# Timers\n\nThey [survive](x.md) a `restart`.",
        "roomtone_hub/gate.py": '"""Strangers are turned away."""',
        "roomtone_hub/data/plugins/mine.py": '"""The password is swordfish."""',
        "config.toml": "# Mine\n\nThe password is swordfish.",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "roomtone_docs/link.md").symlink_to(tmp_path / "config.toml")
    monkeypatch.setattr(manual, "ROOT", tmp_path)
    skill = manual.Manual(
        load_language(), Config(timezone="UTC", data_dir=tmp_path / "roomtone_hub/data")
    )

    async def about(topic):
        return (await skill.run(manual.Topic(topic=topic), Asker())).partition("\n\n")[0]

    assert await about("a timer") == "They survive a restart."
    assert await about('strangers" *') == "Strangers are turned away."
    for topic in ("password", "../config.toml"):
        with pytest.raises(SkillError):
            await about(topic)
