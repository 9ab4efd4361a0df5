import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_hub.language.clauses import MAX_CLAUSE_CHARS, ClauseSplitter, split_clauses
from roomtone_hub.language.language import load_language


@pytest.mark.parametrize(
    "marked",
    [
        "Done.|Anything else?|Good!",
        "Yes, it is on, and bright.",
        "Dr. Smith gave J. R. Hartley 3.5 stars.|Nice.",
        "Wake at 7 a.m. tomorrow.|Or 8 a.m.|Which?",
        'She said "Stop."|**Then left.**|Well... maybe.',
        "It is No. 5.|No.|It is 6.",
        "1. Boil the water.|2. Pour.",
        "Tomorrow starts cloudy, with light rain over the hills until noon,|and then it clears.",
        "The meeting that you asked about earlier today was moved to March 3, 2027.",
        "The list of things to pack has 3 items: boots in size 4, socks in size 6,|and a hat.",
    ],
)
def test_text_is_cut_where_a_reader_would_pause(marked):
    assert split_clauses(marked.replace("|", " "), load_language()) == marked.split("|")


def test_lines_are_clauses_and_decoration_is_dropped():
    assert split_clauses("# Tea\r\n\r\n---\n- milk\n🎉", load_language()) == ["# Tea", "- milk"]


def test_a_sentence_is_given_out_before_the_next_begins():
    splitter = ClauseSplitter(load_language())
    assert splitter.feed("It is 3.") == []
    assert splitter.feed("5 degrees. ") == ["It is 3.5 degrees."]
    assert splitter.finish() == []


WORDS = ["Dr.", "a.m.", "3.5", "The", "end.", "and,", "so " * 30, "x" * 300, "\n", " ", " ", "?"]
texts = st.lists(st.sampled_from(WORDS), max_size=40).map("".join) | st.text()


@given(texts, st.lists(st.integers(0, 40)))
def test_clauses_are_the_same_wherever_the_stream_is_split(text, lengths):
    splitter, clauses, rest = ClauseSplitter(load_language()), [], text
    for length in lengths:
        clauses += splitter.feed(rest[:length])
        rest = rest[length:]
    assert clauses + splitter.feed(rest) + splitter.finish() == split_clauses(text, load_language())


@given(texts)
def test_clauses_are_bounded_and_lose_no_word(text):
    clauses = split_clauses(text, load_language())
    assert all(len(clause) <= MAX_CLAUSE_CHARS for clause in clauses)
    assert [*filter(str.isalnum, "".join(clauses))] == [*filter(str.isalnum, text)]


@pytest.mark.parametrize(
    ("reply", "first"),
    [
        ("Most garden snails sleep through the winter.", "Most garden snails"),
        ("Well, probably not before the spring.", "Well, probably not"),
        ("It weighs nearly 300 kilograms when full.", "It weighs nearly 300 kilograms"),
    ],
)
def test_an_awaited_reply_starts_with_a_few_words_and_goes_on_whole(reply, first):
    splitter = ClauseSplitter(load_language(), starts_early=True)

    assert splitter.feed(reply) + splitter.finish() == [first, reply.removeprefix(f"{first} ")]
