"""A language with no files of its own says and hears no English."""

import pytest
from pydantic import ValidationError

from roomtone_hub.config import Config
from roomtone_hub.language.language import load_language
from roomtone_hub.language.wording import Wording, is_unsaid
from roomtone_hub.skills.lights.changes import step_to_switch
from roomtone_hub.understanding.plan import Completeness, Plan, Step
from tests.kit.text_home import Home

FAILED = "Une erreur est intervenue pendant le traitement"


def test_a_file_need_not_have_every_key(tmp_path):
    (tmp_path / "x.en.toml").write_text(
        'size = 3\n[replies]\na = "A {n}"\nb = "B"\n[prompts]\nc = "C"\n'
        '[words]\nw = "the"\n[patterns]\np = "the"'
    )
    (tmp_path / "x.fr.toml").write_text('[replies]\na = "à {n}"')
    wording = Wording(str(tmp_path / "x.py"), "fr")
    assert (wording.say("a", n=1), wording.say("c"), wording.data["size"]) == ("À 1", "C", 3)
    assert not wording.words["w"]
    assert not wording.pattern("p").search("the")
    assert is_unsaid(wording.say("a", n=wording.phrase("b")))
    assert load_language("fr").wording.say("failed") == FAILED


def test_a_language_is_chosen_by_its_code():
    assert Config(language="pt_br").language == "pt-BR"
    with pytest.raises(ValidationError, match="zh-CN or zh-HK or zh-TW"):
        Config(language="zh")


async def test_what_cannot_be_confirmed_is_not_done_but_a_button_needs_no_words(tmp_path):
    async with Home(tmp_path, language="fr").running() as home:
        assert await home.say("turn on the kitchen lights") == "Désolé, je n'ai pas compris"
        timer = Step("timer.set", seconds=60)
        said = Plan("une minute", "kitchen", (timer,), Completeness.CLOSED, "grammar", "")
        reply = await home.responder.runner.run(said)
        assert (reply.text, reply.failed, home.services.timers.timers) == (FAILED, True, ())

        light = home.house.lights[0]
        pressed = Plan.stored([step_to_switch(light, True, None)], "kitchen")
        reply = await home.responder.runner.run(pressed)
        assert (reply.text, reply.failed, home.lit()) == ("", False, {light.id})
