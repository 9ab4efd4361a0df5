"""A language's templates and sentences, tried on a hub that is never started."""

import asyncio
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import hassil

from roomtone.language_check.files import File, texts_in
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.app.services import Services
from roomtone_hub.app.skills import all_skills
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.language.language import Language
from roomtone_hub.language.templates import Templates
from roomtone_hub.understanding.meanings import lines
from roomtone_hub.understanding.plan import Plan

NOTHING = "nothing"  # among the [checks], for words that must not be acted on
_TEMPLATE_TABLES = ("rules", "marks", "lists")


def template_problems(language: Language, files: list[File], folder: Path) -> Iterator[str]:
    """Each by itself, as building a hub stops at the first."""
    skills = {one.wording.path: one for one in all_skills(_services(language, folder))}
    for file in files:
        skill = skills.get(file.path)
        data = skill.wording.data if skill else {}
        tables = file.own.get("sentences", ())
        says = list(texts_in([one["say"] if isinstance(one, dict) else one for one in tables]))
        for text in texts_in([*says, *(file.own.get(table) for table in _TEMPLATE_TABLES)]):
            try:
                hassil.parse_sentence(text)
                if skill and text in says:  # a rule may be for other readers than the skill's
                    Templates(data, skill.readers(), shared=language.templates).compile(text)
            except Exception as error:  # hassil's have no common base
                yield file.problem(f'"{text}" does not parse: {error!r}')
            for kind, name in re.findall(r"([<{])(\w+)", text):
                if data.get("rules" if kind == "<" else "marks", {}).get(name) in ([], [[]]):
                    yield file.problem(f'"{text}" uses {name}, which only English defines')


class Sentences:
    def __init__(self, language: Language, folder: Path, embedder: Embedder | None) -> None:
        services = _services(language, folder)
        self._language, self._room = language, services.house.rooms[0]
        self._responder = build_responder(services, embedder)
        self.tried = self.unplaced = 0

    def checks(self, file: File) -> Iterator[str]:
        for wanted, texts in file.own.get("checks", {}).items():
            for text in texts:
                plan = self._plan(text)
                if not _reaches(plan, wanted):
                    yield f'"{text}" is {_taken_as(plan)}, not {wanted} ({plan.reason})'
                elif self._responder.foresee(plan) == self._language.wording.say("failed"):
                    yield f'"{text}" gets the general error: a reply is missing or broken'

    def examples(self, file: File) -> Iterator[str]:
        """One may well be refused, as it has words or names that only teach the classifier."""
        for meaning in file.own.get("meanings", ()):
            for text in lines(meaning["examples"]):
                plan = self._plan(text)
                self.unplaced += not plan.is_whole
                if plan.is_whole and not _reaches(plan, meaning["intent"]):
                    yield f'"{text}" is {_taken_as(plan)}, not {meaning["intent"]}'

    def _plan(self, text: str) -> Plan:
        self.tried += 1
        return self._responder.plan(text, self._room, may_chat=False)


def _reaches(plan: Plan, wanted: str) -> bool:
    """`wanted` is an intent, and may go on with what the step is about or what it is missing."""
    if wanted == NOTHING:
        return not plan.is_whole
    intent, *more = wanted.split()
    return any(
        step.intent == intent and {step.missing} - {None} <= set(more) <= {step.about, step.missing}
        for step in plan.steps
    )


def _taken_as(plan: Plan) -> str:
    steps = (" ".join(filter(None, (one.intent, one.about, one.missing))) for one in plan.steps)
    return ", ".join(steps) or NOTHING


def _services(language: Language, folder: Path) -> Services:
    rooms = language.wording.data.get("check_house", {"kitchen": {}})
    devices = [
        Device(name, room, Kind(kind))
        for room, some in rooms.items()
        for name, kind in some.items()
    ]
    config = Config(timezone="UTC", data_dir=folder, language=language.code)
    house = House(rooms, devices)
    return asyncio.run(dry_services(config, language, house, lambda: datetime.now(config.zone)))
