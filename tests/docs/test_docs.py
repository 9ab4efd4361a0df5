"""The manual points only at things that exist, and states the limits of each setting."""

import importlib
import re
import tomllib
from functools import cache

import pytest
from markdown_it import MarkdownIt
from pydantic import TypeAdapter
from typer.main import get_command

from roomtone.cli import COMMANDS
from roomtone_hub.assistant.personas import Persona
from roomtone_hub.config import Config, load_config
from roomtone_hub.config.fields import MAX_NAME_LENGTH
from roomtone_satellite.linux.settings import Settings
from tests.kit.manual_house import steps_of
from tests.kit.paths import ROOT

PAGES = [
    page for where in ("*.md", "docs/**/*.md", "hardware/**/*.md") for page in ROOT.glob(where)
]
SOURCE = (
    *("roomtone", "hub", "models", "protocols", "satellite_firmware", "satellite_sim"),
    *("benchmarks", "hardware", "tests"),
)
TEXT = (".py", ".toml", ".js", ".css", ".html", ".yaml", ".service")


@cache
def tokens_of(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors_of(page):
    tokens = tokens_of(page)
    titles = (tokens[at + 1].content for at, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, link)
        for page in PAGES
        for token in tokens_of(page)
        if (link := token.attrGet("href") or token.attrGet("src")) and ":" not in link
    ]
    assert len(links) > 100
    assert not [f"{page}: {link}" for page, link in links if not leads_somewhere(page, link)]


def test_every_page_that_the_source_names_exists():
    files = [file for top in SOURCE for file in (ROOT / top).rglob("*") if file.suffix in TEXT]
    named = [
        (file.relative_to(ROOT), link)
        for file in (*files, ROOT / "Makefile", ROOT / "pyproject.toml", *PAGES)
        for link in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(encoding="utf-8"))
    ]
    assert len(named) > 50
    assert not [one for one in named if not leads_somewhere(ROOT / "README.md", one[1])]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert not [page for page in pages if f"({page})" not in readme]


def test_the_skill_that_is_printed_is_the_source():
    hub, page = ROOT / "hub/roomtone_hub", ROOT / "docs/internals/adding-a-skill.md"
    code, wording, line, *_ = (one.content for one in tokens_of(page) if one.type == "fence")
    assert code == (hub / "skills/abilities/skill.py").read_text(encoding="utf-8")
    assert wording == (hub / "skills/abilities/skill.en.toml").read_text(encoding="utf-8")
    assert line in (hub / "app/skills.py").read_text(encoding="utf-8")


def test_the_hubs_packages_are_listed_in_the_order_that_is_enforced():
    page = (ROOT / "docs/internals/architecture.md").read_text(encoding="utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    contracts = project["tool"]["importlinter"]["contracts"]
    [layers] = [one["layers"] for one in contracts if one.get("containers") == ["roomtone_hub"]]
    assert re.findall(r"(?m)^\| `([a-z]+)` \|", page) == layers


def test_every_library_that_is_installed_has_its_licence():
    page = (ROOT / "docs/reference/licences.md").read_text(encoding="utf-8")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = {"": project["dependencies"], **project["optional-dependencies"], "dev": []}
    needed = {re.match(r"[\w-]+", one)[0] for extra in extras.values() for one in extra}
    listed = set(re.findall(r"[\w-]+", page.partition("## Libraries")[2]))
    assert len(needed) > 50
    assert not needed - listed - {"roomtone"}


def exists(name, *words):
    if name not in COMMANDS:
        return False
    command = get_command(importlib.import_module(f"roomtone.commands.{name}").app)
    if words and words[0][0].islower() and (subcommands := getattr(command, "commands", None)):
        if words[0] not in subcommands:
            return False
        command = subcommands[words[0]]
    known = {"--help", *(flag for one in command.params for flag in one.opts + one.secondary_opts)}
    return set(re.findall(r"--[a-z-]+", " ".join(words))) <= known


def test_every_command_and_option_that_is_shown_exists():
    shown = {
        line
        for page in PAGES
        for token in tokens_of(page)
        if token.type in ("code_inline", "fence")
        for line in re.findall(r"(?m)^(?:\$ )?roomtone ([a-z][^#\n]*)", token.content)
    }
    assert {line.split()[0] for line in shown} >= COMMANDS.keys()
    assert not [line for line in shown if not exists(*line.split())]


def upper_limits(schema):
    for section in (schema, *schema.get("$defs", {}).values()):
        for key, field in section.get("properties", {}).items():
            for form in field.get("anyOf", [field]):
                for limit in form.keys() & {"maximum", "maxItems", "maxProperties", "maxLength"}:
                    if (limit, form[limit]) != ("maxLength", MAX_NAME_LENGTH):  # it is stated once
                        yield key, int(form[limit])


@pytest.mark.parametrize("file", [Config, Persona, Settings])
def test_each_settings_upper_limit_is_stated_beside_it(file):
    lines = [line for page in PAGES for line in page.read_text(encoding="utf-8").splitlines()]
    limits = set(upper_limits(TypeAdapter(file).json_schema()))
    assert limits
    assert not [
        (key, most)
        for key, most in limits
        if not any(key in line and re.search(rf"\b{most:,}\b", line) for line in lines)
    ]


def examples_in_the_guide(kind):
    tokens = (one for page in ROOT.glob("docs/guide/*.md") for one in tokens_of(page))
    return [one.content for one in tokens if one.type == "fence" and one.info == kind]


def test_each_sentence_in_the_guide_is_understood():
    said = "".join(examples_in_the_guide("text")).splitlines()
    assert len(said) > 20
    assert [text for text in said if not steps_of(text)] == []


def test_each_setting_in_the_guide_is_valid(tmp_path):
    (tmp_path / "sentences").mkdir()
    examples = examples_in_the_guide("toml")
    assert len(examples) > 10
    for example in examples:
        file = tmp_path / "config.toml"
        file.write_text(example.replace("THE DEVICE'S KEY", "A" * 43 + "="), encoding="utf-8")
        load_config(file)
