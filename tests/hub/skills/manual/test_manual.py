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


async def test_an_installed_wheel_is_read_and_nothing_private_is(tmp_path, monkeypatch):
    for name, text in {
        "roomtone_docs/timers.md": "# Timers\n\nThey [survive](x.md) a `restart`.",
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
