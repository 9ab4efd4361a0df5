import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from roomtone_hub.language.language import load_language
from roomtone_hub.research.crew import most_telling
from roomtone_hub.research.job import Source, research_wording
from roomtone_hub.research.report import ReportWriter

URL = "https://good.test/a_(b)?c=1&copy=2"
WRITER = ReportWriter(research_wording(load_language()))
SOURCE = Source(url=URL, found_at="https://good.test/old", title="Good")


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("**Tea** is hot [1], or cold [2].", "Tea is hot [1], or cold."),
        ("Tea [1, 2] [Source 1] (source 7) [^1] [Smith 2020].", "Tea [1] [1] [1]."),
        ("See [this](https://good.test/old) and [that](//bad.test).", "See this [1] and that."),
        ("Tea [1](https://bad.test) (www.bad.test) bad.test/x a@bad.test.", "Tea."),
        ("# Tea\n1. Hot\n2. Hot\n\nReferences:\n- [1] Made Up, 1999", "### Tea\n\n- Hot"),
        ("Hot.\n\nSource: Made Up\n- Also Made Up\n\nGreen [1].", "Hot.\n\nGreen [1]."),
        ("Hot.\n\nSource: [1]\n- Green\n- Black", "Hot. [1]\n\n- Green\n\n- Black"),
        ("- Hot [1]\n- **Sources:** [1], [7]\n- Green", "- Hot [1]\n\n- Green"),
        ("Hot.\n\nSources: [1] Good\n- [2] Made Up\n- Green", "Hot. [1]\n\n- Green"),
        (
            "Node.js/Deno, vue.js/nuxt or ASP.NET/Core.",
            "Node.js/Deno, vue.js/nuxt or ASP.NET/Core.",
        ),
        (
            "It is 9 [2024 prices], or 7 [1999] [up 3%].",
            "It is 9 (2024 prices), or 7 (1999) (up 3%).",
        ),
        ("Tea [Lu et al., 1999] [see source 4] at shop.bad.test/tea.", "Tea at."),
        ("Sources of heat vary: 3 < 4.", r"Sources of heat vary: 3 \< 4."),
        ("3.5 kW is enough for Node.js.", "3.5 kW is enough for Node.js."),
        ("Tea|Grams\n-|-\nGreen|2", "- Tea; Grams\n\n- Green; 2"),
        ("```markdown\nTea is hot [1].\n```", "Tea is hot [1]."),
    ],
)
def test_a_text_keeps_its_words_and_its_true_citations(written, kept):
    assert WRITER.cleaned(written, {1: SOURCE}) == kept


PIECES = [*"[]()<>!\\`*_#-:/. 19a\n\u200b", "\n\n", "[1]", "[9]", "&#91;", "&lt;", "http", "://"]
PIECES += ["www", "bad.test", "http://bad.test", "](", "]: ", "<img src=x>", "<a href=x>", "    "]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(text=texts, heading=texts)
def test_whatever_is_written_the_only_link_is_to_the_source(text, heading):
    body, source = WRITER.cleaned(text, {1: SOURCE}), SOURCE.model_copy(update={"title": heading})
    shown = MarkdownIt().render(WRITER.assembled(heading, [body], {heading: body}, [source]))
    (link,) = re.findall(r'<a href="([^"]*)">', shown)
    assert link == "https://good.test/a_%28b%29?c=1&amp;copy=2"
    assert set(re.findall(r"<(\w+)", shown)) <= {"h1", "h2", "h3", "p", "ul", "ol", "li", "a"}
    assert not re.search(r"\[(?!1\])|http://\S|www\.\w", shown)


def test_a_long_page_is_cut_to_what_bears_on_the_question():
    filler = "\n".join(f"Advert number {number} is here." for number in range(500))
    text = most_telling(
        f"{filler}\nOtters eat fish.\n{filler}", "What does an otter eat?", 200, load_language()
    )
    assert "Otters eat fish." in text
    assert len(text) <= 200
