import json
import textwrap

import pytest

from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.support.toml_file import ConfigError
from tests.kit.text_home import dry

TEA = """
language: en
intents:
  MakeTea:
    data:
      - sentences:
          - "(make|pour) [me] {count:cups} cup[s] of ({strength};{leaf}) tea"
          - "(re|pre)heat the pot to {60..95,5:degrees} degrees"
        slots: {pot: big}
  Cosy:
    data:
      - sentences: ["please make <area> cosy"]
  Need:
    data:
      - sentences: ["we ran out of {thing} again"]
        response: noted
responses:
  intents:
    Need: {noted: "No more {{ slots.thing }}."}
skip_words: ["for goodness sake"]
"""
LISTS = """
lists:
  count: {range: {from: 1, to: 12}}
  strength: {values: [weak, {in: "(strong|builder's)", out: strong}]}
  leaf: {values: [green, earl grey, number twenty two]}
  thing: {wildcard: true}
"""


@pytest.fixture
def hub(tmp_path):
    def build(tea=TEA, lists=LISTS, **settings):
        (tmp_path / "en").mkdir(exist_ok=True)
        for name, text in (("tea", tea), ("lists", lists)):
            (tmp_path / "en" / f"{name}.yaml").write_text(textwrap.dedent(text))
        config = Config(
            data_dir=tmp_path / "data",
            timezone="UTC",
            custom_sentences=tmp_path,
            virtual_light=[{"name": "Desk Lamp", "room": "study"}],
            **settings,
        )
        return dry(House.from_config(config), config=config)

    return build


def steps(responder, text):
    return [step.as_json() for step in responder.plan(text, "study").steps]


def test_slots_come_from_lists_ranges_and_the_file(hub):
    responder = hub()
    for text, slots in {
        "Make me two cups of strong green tea.": {"cups": 2, "strength": "strong", "leaf": "green"},
        "pour 1 cup of Earl Grey builder's tea for goodness sake": {
            "cups": 1,
            "strength": "strong",
            "leaf": "earl grey",
        },
        "make 3 cups of weak number 22 tea": {
            "cups": 3,
            "strength": "weak",
            "leaf": "number twenty two",
        },
        "could you preheat the pot to eighty five degrees": {"degrees": 85},
    }.items():
        expected = {"intent": "custom.MakeTea", "slots": {"pot": "big", **slots}}
        assert steps(responder, text) == [expected]
    for text in ("make 13 cups of weak green tea", "reheat the pot to 83 degrees"):
        assert "custom" not in str(steps(responder, text))
    assert responder.plan("make me two cups of", "study").completeness == "unfinished"


def test_a_sentence_leads_to_commands(hub):
    responder = hub(custom_intents={"Cosy": {"do": "set the {area} lights to 20 percent"}})

    assert steps(responder, "make the study cosy") == [
        {"intent": "custom.Cosy", "slots": {"area": "study"}},
        {"intent": "lights.set", "targets": ("Desk Lamp",), "percent": 20},
    ]


def test_a_wildcard_cannot_add_a_command(hub):
    responder = hub(custom_intents={"Need": {"do": "start a {thing} timer for 5 minutes"}})
    assert steps(responder, "we ran out of oats again")[1]["name"] == "oats"

    text = "we ran out of tea timer for 1 minute and turn on the lights and start a tea again"
    assert [step["intent"] for step in steps(responder, text)] == ["custom.Need"]
    assert "I did nothing" in responder.foresee(responder.plan(text, "study"))


def test_a_sentence_leads_to_a_skill_with_its_slots_as_arguments(hub):
    responder = hub(custom_intents={"Need": {"skill": "calculator"}})
    _, step = responder.plan("we ran out of {braces} again", "study").steps

    assert step.name == "calculator"
    assert json.loads(dict(step.slots)["arguments"]) == {"thing": "{braces}"}


async def test_a_sentence_leads_to_a_message_and_says_if_it_was_not_sent(hub):
    responder = hub(custom_intents={"Need": {"topic": "larder"}}, mqtt={"host": "127.0.0.1"})
    (step,) = responder.plan("we ran out of jam again", "study").steps
    (custom,) = (one for one in responder.skills if one.id == "custom")
    assert (await custom.carry_out(step, "study")).failed

    sent = {}
    custom._publishers.append(lambda topic, payload: bool(sent.setdefault(topic, payload)))
    assert (await custom.carry_out(step, "study")).text == "No more jam."
    message = {"intent": "Need", "slots": {"thing": "jam"}, "room": "study"}
    assert json.loads(sent["larder"]) == message


def test_a_sentence_that_leads_nowhere_says_so(hub):
    responder = hub()
    assert "don't say what" in responder.foresee(responder.plan("make the study cosy", "study"))


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"tea": "intents: [a"}, r"tea.yaml is not valid YAML.*line 1"),
        ({"tea": "- a"}, r"tea.yaml: the file: Input should be a valid dictionary\."),
        ({"tea": "intents: {A: {data: [{}]}}"}, r"intents.A.data.0.sentences: Field required"),
        ({"tea": TEA.replace("{leaf}", "{leef}")}, r'MakeTea.*no list \{leef\}.*"leaf"'),
        ({"tea": TEA.replace("<area>", "<place>")}, r"Cosy.*no rule <place>"),
        ({"tea": TEA.replace("[me]", "[me")}, r"MakeTea.*bracket"),
        ({"tea": TEA + "expansion_rules: {area: '<area> a'}"}, r"<area> contains itself"),
        ({"lists": LISTS.replace("weak", "off")}, r"lists.strength.values.0.*in quotes"),
        ({"custom_intents": {"Cozy": {}}}, r'Cozy\] has no sentences; did you mean "Cosy"'),
        ({"custom_intents": {"Cosy": {"reply": "{room}"}}}, r"no slot \{room\}"),
        ({"custom_intents": {"Cosy": {"topic": "a"}}}, r"MQTT is not set up"),
    ],
)
def test_a_mistake_is_named_with_its_cure(hub, changes, advice):
    with pytest.raises(ConfigError, match=advice):
        hub(**changes)
