"""Answers about Roomtone itself, from its own docs and source.

A question only ever becomes search terms, never a path, and nothing here writes a file.
"""

import asyncio
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from roomtone_hub.actions.skill import Skill, SkillError
from roomtone_hub.config import Config
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.free_text import read_the_rest
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader
from roomtone_hub.skills.shared.readers import few_words_reader

ROOT = Path(__file__).resolve().parents[3]  # the folder that the hub's package is in
DOCS = ("roomtone_docs", "../docs")  # in an installed wheel, and in a clone
PACKAGES = ("roomtone_hub",)
OVERVIEW = "How Roomtone works"  # the heading of what is said when no topic is named
NO_EXPLANATIONS = ("performance.md", "untested.md")
LAST_RESORTS = ("troubleshooting.md", ".py")  # one supposes a fault, the other a programmer
GUIDE = "docs/guide/"  # written in everyday words, so the best to hear
MOST_TERMS = 12
MOST_PASSAGES = 4
PASSAGE_CHARACTERS = 1200
SPOKEN_CHARACTERS = 320

_CREATE = "CREATE VIRTUAL TABLE pages USING fts5(source, heading, text, opening, tokenize=porter)"
# The shortest heading is the closest, and a line or two is seldom a whole answer.
_FIND = (
    "SELECT source, heading, text FROM pages WHERE pages MATCH ? "
    f"ORDER BY source NOT LIKE '{GUIDE}%', length(opening) < 80"
)
_BY_HEADING = f"{_FIND}, length(heading), rank LIMIT 20"
_BY_WORDS = f"{_FIND}, rank LIMIT 20"
_DOCSTRING = re.compile(r'"""(.+?)"""', re.DOTALL)
_CODE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()]+\)")


class Passage(NamedTuple):
    source: str
    heading: str
    text: str


class Topic(BaseModel):
    topic: Annotated[
        str | None, Field(max_length=300, description="The part asked about, if there is one")
    ] = None


class Manual(Skill):
    id = "manual"
    schema = Topic
    verbatim = False

    def __init__(self, language: Language, config: Config | None) -> None:
        super().__init__(language)
        self._private = (
            [config.data_dir, config.plugins.folder_in(config.data_dir)] if config else []
        )

    def readers(self) -> Mapping[str, Reader]:
        return {"rest": read_the_rest, "few": few_words_reader(self.language)}

    async def run(self, arguments: Topic, asker: Asker) -> str:
        """The first paragraph can be spoken alone. The others are for an LLM."""
        found = await asyncio.to_thread(self._search, arguments.topic or "")
        if not (spoken := next(filter(None, map(_opening, found)), None)):
            raise SkillError(self.wording.say("nothing"))
        quoted = (f"{one.source}, {one.heading}: {one.text[:PASSAGE_CHARACTERS]}" for one in found)
        return "\n\n".join([spoken, *quoted])

    def _search(self, topic: str) -> list[Passage]:
        """The index takes a moment to build, which is cheaper than keeping it in memory."""
        small = self.wording.data["small_words"].split()
        terms = [f'"{word}"' for word in re.findall(r"\w+", topic.lower()) if word not in small]
        if not terms:
            return [one for one in self._sections() if one.heading == OVERVIEW]
        rows = [(*one, _opening(one)) for one in [*self._sections(), *self._modules()]]
        with closing(sqlite3.connect(":memory:")) as index:
            index.execute(_CREATE)
            index.executemany("INSERT INTO pages VALUES (?, ?, ?, ?)", rows)
            in_heading, *others = _queries(terms[:MOST_TERMS])
            found = index.execute(_BY_HEADING, [in_heading]).fetchall()
            found += [row for query in others for row in index.execute(_BY_WORDS, [query])]
        best = sorted(dict.fromkeys(found), key=lambda row: row[0].endswith(LAST_RESORTS))
        return [Passage(*row) for row in best[:MOST_PASSAGES]]

    def _sections(self) -> Iterator[Passage]:
        folder = next((name for name in DOCS if (ROOT / name).is_dir()), DOCS[0])
        for path, text in self._read(ROOT / folder, "**/*.md"):
            if path.name in NO_EXPLANATIONS:
                continue
            source = f"docs/{path.relative_to(ROOT / folder).as_posix()}"
            _, *parts = _HEADING.split(_LINK.sub(r"\1", _CODE.sub("", text)))
            for heading, body in zip(parts[::2], parts[1::2], strict=True):
                yield Passage(source, heading, body.strip())

    def _modules(self) -> Iterator[Passage]:
        for package in PACKAGES:
            for path, text in self._read(ROOT / package, "**/*.py"):
                told = "\n\n".join(" ".join(one.split()) for one in _DOCSTRING.findall(text))
                yield Passage(str(path.relative_to(ROOT)), path.stem, told)

    def _read(self, folder: Path, pattern: str) -> Iterator[tuple[Path, str]]:
        private = [one.resolve() for one in self._private if one.resolve().is_relative_to(folder)]
        for path in sorted(folder.glob(pattern)):
            if not path.is_symlink() and not any(map(path.is_relative_to, private)):
                yield path, path.read_text(encoding="utf-8", errors="replace")


def _queries(terms: list[str]) -> Iterator[str]:
    """The best kind of match first. A chance word makes no answer, so only one may be absent."""
    words = " ".join(terms)
    yield f"heading: ({words})"
    yield f"opening: ({words})"
    yield words
    if len(terms) > 2:
        yield from (" ".join(terms[:at] + terms[at + 1 :]) for at in range(len(terms)))


def _opening(passage: Passage) -> str:
    """Its first paragraph of prose, as one would read it out. Later ones lean on examples."""
    lines = (line.lstrip("-0123456789. ") for line in passage.text.splitlines())
    prose = next((line for line in lines if line.endswith((".", '."')) and line[0] != "|"), "")
    prose = re.sub(r"[`*]", "", prose)
    said = ""
    for sentence in re.split(r"(?<=\.) (?=[A-Z\"])", prose):
        if said and len(said) + len(sentence) > SPOKEN_CHARACTERS:
            break
        said = f"{said} {sentence}".strip()
    return said
