import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_hub.web.markdown import as_tree

TAGS = "p br hr h2 h3 ul ol li em strong s a code pre blockquote table thead tbody tr th td"
PIECES = [*"[]()<>!`*_#-|~ a\n", "1. ", "](", "\n|-|\n", "<script>", "&#106;", "JavaScript:x"]
PIECES += ["data:image/png;base64,x", "//a.test", "/api/x", "https://a.test", "<a href=x>", "]: "]


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node[:2]
            yield from elements(node[2:])


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_whatever_is_written_gives_only_harmless_elements(text):
    for tag, attributes in elements(as_tree(text)):
        assert tag in TAGS.split()
        assert attributes.keys() <= {"href", "start"}
        assert attributes.get("href", "https://").startswith("https://")


@pytest.mark.parametrize("target", ["javascript:x", "data:image/png;base64,x", "//a.test", "/api"])
def test_a_link_or_a_picture_that_is_not_on_the_web_is_only_words(target):
    assert [tag for tag, _ in elements(as_tree(f"[a]({target}) ![b]({target})"))] == ["p"]


@pytest.mark.parametrize("text", [">" * 3000 + " tea", "*" * 3000 + "tea" + "*" * 3000])
def test_endless_nesting_is_cut_short(text):
    assert len(list(elements(as_tree(text)))) < 30
