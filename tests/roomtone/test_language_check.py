from roomtone.language_check.files import HUB, File, differences, forms_in, read_files
from roomtone.language_check.sentences import Sentences, template_problems
from roomtone_hub.language.language import load_language


def test_german_has_the_keys_of_english_and_its_sentences_reach_their_intents(tmp_path):
    files, problems, _ = read_files("de")
    german, forms = load_language("de"), forms_in(files)
    problems += template_problems(german, files, tmp_path)
    sentences = Sentences(german, tmp_path, None)
    for file in files:
        problems += map(file.problem, [*differences(file, forms), *sentences.checks(file)])
    assert not problems
    assert sentences.tried


def test_each_kind_of_difference_is_named():
    english = {
        "sentences": [{"intent": "a.query", "about": "b"}],
        "replies": {"gone": "", "set": "{time} {name}", "one": "x", "bad": ""},
    }
    own = {
        "sentences": [],
        "replies": {"new": "", "set": "{time:ablative} {who}", "one": ["x", "y"], "bad": "{"},
    }
    assert list(differences(File(HUB, own, english), {"dative"})) == [
        "lacks replies.gone",
        "has replies.new, which English has not",
        "lacks sentences for a.query b",
        "replies.bad cannot be filled in: Single '{' encountered in format string",
        "replies.one is a singular and a plural, but is given no count",
        "replies.set leaves out {name}",
        "replies.set has {who}, which nothing fills",
        "replies.set asks for the form ablative, which nothing has",
    ]


def test_a_broken_template_and_a_sentence_that_misses_are_named(tmp_path):
    german = load_language("de")
    own = {
        "sentences": [{"say": ["wie (spät", "wie <nirgends>", "wie spät"]}],
        "checks": {"clock.query date": ["Wie spät ist es?"], "nothing": ["Wann ist Ostern?"]},
    }
    file = File(HUB / "skills/clock/skill.de.toml", own, {})
    assert len(list(template_problems(german, [file], tmp_path))) == 2
    assert len(list(Sentences(german, tmp_path, None).checks(file))) == 2
