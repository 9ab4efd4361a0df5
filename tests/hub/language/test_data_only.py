"""A second language must be data files only, so the hub's code may know no language."""

import ast
import re

import pytest

from roomtone_hub.language.language import load_language
from tests.kit.paths import ROOT

HUB = ROOT / "hub/roomtone_hub"
SOURCES = {str(path.relative_to(HUB)): path.read_text() for path in HUB.rglob("*.py")}
ANSWERS = {"Outcome", "Reply", "SkillError", "NotKept", "CannotSee", "Unheard", "Line"}


def calls(source, names):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names:
            yield node


def strings(node):
    return [
        one.value
        for one in ast.walk(node)
        if isinstance(one, ast.Constant) and isinstance(one.value, str)
    ]


def loads_a_language(source):
    return any(calls(source, {"load_language", "Language"}))


def names_english(source):
    return "en" in strings(ast.parse(source))


def has_its_own_stemmer(source):
    return "snowballstemmer" in source or bool(re.search(r'removesuffix\("e?s"\)', source))


def has_its_own_number_names(source):
    return "RbnfEngine" in source


def writes_a_reply(source):
    texts = (text for call in calls(source, ANSWERS) for text in strings(call))
    return any(re.search(r"[A-Za-z]{2} [a-z]+|^[A-Z][a-z]+\.$", text) for text in texts)


@pytest.mark.parametrize(
    ("breaks_the_rule", "example", "allowed"),
    [
        (loads_a_language, "load_language()", {"app/startup.py", "language/language.py"}),
        (names_english, 'Wording(__file__, "en")', {"config/language.py", "language/wording.py"}),
        (has_its_own_stemmer, 'word.removesuffix("s")', {"language/language.py"}),
        (
            has_its_own_number_names,
            "RbnfEngine.for_language(code)",
            {"language/numbers.py", "language/spoken_form.py"},
        ),
        (writes_a_reply, 'Outcome(f"The {name} is on.")', set()),
    ],
)
def test_only_the_language_knows_a_language(breaks_the_rule, example, allowed):
    assert breaks_the_rule(example)
    assert {name for name, source in SOURCES.items() if breaks_the_rule(source)} == allowed


@pytest.mark.parametrize("forms", ["battery Batteries", "bake baking baked", "run running runs"])
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len(set(load_language().stems(forms))) == 1
