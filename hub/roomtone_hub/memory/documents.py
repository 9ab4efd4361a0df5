"""A Markdown document as passages that are short enough to embed."""

import re
import textwrap

PASSAGE_CHARACTERS = 500  # about what the built-in embedder reads
MOST_PASSAGES = 400

_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")


def passages_of(title: str, markdown: str) -> list[str]:
    """Each starts with the title, as a passage seldom names its subject."""
    title = textwrap.shorten(title, 100, placeholder="...")
    prose = _LINK.sub(r"\1", markdown[: 2 * PASSAGE_CHARACTERS * MOST_PASSAGES])
    passages = [
        f"{title}: {piece}"
        for paragraph in re.split(r"\n\s*\n|^#.*$", prose, flags=re.MULTILINE)
        for piece in textwrap.wrap(" ".join(paragraph.split()), PASSAGE_CHARACTERS)
    ]
    return passages[:MOST_PASSAGES] or [title]
