"""Random sentences from each language's own templates, read by the hub and by hassil."""

import asyncio
import random
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import hassil
import typer
from home_assistant_intents import get_intents, get_languages

from benchmarks.report import report
from roomtone_hub.actions.rewording import REWORD
from roomtone_hub.app.intents.house import domain_of
from roomtone_hub.app.intents.mapping import INTENTS
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.language.language import load_language
from roomtone_hub.turn.responder import Responder
from roomtone_hub.understanding.plan import Plan

# No language has these words, so a name is never one of its own.
HERE, AREA, FLOOR, TEXT, TODO = "qazb", "qexb", "qixb", "qoxb", "quxb"
KINDS = ["light", "switch", "fan", "cover", "valve", "lock", "climate", "media_player", "vacuum"]
KINDS += ["mower", "scene", "script", "button", "person", "contact"]
DEVICES = [
    Device(f"zq{chr(97 + at)}x{room}", room, Kind(kind), device_class="curtain" * (kind == "cover"))
    for room in (AREA, HERE)
    for at, kind in enumerate(KINDS)
]
NAMES = {domain_of(one): one.name for one in DEVICES if one.room == AREA} | {"todo": TODO}


NOW = datetime.fromisoformat("2027-03-10T15:00:00+00:00")

Reading = tuple[str, dict[str, Any]]  # an intent and its slots

app = typer.Typer(add_completion=False)


def responder_in(code: str, house: House) -> Responder:
    with TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), timezone="UTC", language=code)
        services = asyncio.run(dry_services(config, load_language(code), house, lambda: NOW))
        services.lists.lists = {TODO: ()}
        return build_responder(services)


def full_house() -> House:
    house = House([HERE], DEVICES)
    house.take_rooms("", [Room(AREA, Floor(FLOOR))])
    return house


class Sampler:
    def __init__(self, code: str, chance: random.Random) -> None:
        self._grammar, self._chance = hassil.Intents.from_dict(get_intents(code) or {}), chance
        names = [(name, name, {"domain": domain}) for domain, name in NAMES.items()]
        self._lists: dict[str, hassil.SlotList] = {
            "name": hassil.TextSlotList.from_tuples(names, allow_template=False),
            "area": hassil.TextSlotList.from_strings([AREA]),
            "floor": hassil.TextSlotList.from_strings([FLOOR]),
        }
        self.blocks = [
            (name, block, domains[0] if domains else "light")
            for name, intent in self._grammar.intents.items()
            for block in intent.data
            for wanted in [block.requires_context.get("domain", [])]
            for domains in [[one for one in NAMES if one in [wanted, *wanted]]]
            if name in INTENTS and (domains or not wanted) and "command" not in str(block.metadata)
        ]

    def sentence(self, block: hassil.IntentData, domain: str) -> str:
        return " ".join(self._said(self._chance.choice(block.sentences).expression, domain).split())

    def readings(self, sentence: str) -> list[Reading]:
        """What hassil makes of it."""
        found = hassil.recognize_all(
            sentence, self._grammar, self._lists, intent_context={"area": HERE}
        )
        return [
            (
                one.intent.name,
                {k: _trimmed(s.value) for k, s in one.entities.items() if s.value != HERE},
            )
            for one in found
        ]

    def _said(self, expression: hassil.Expression, domain: str) -> str:
        choose = self._chance.choice
        match expression:
            case hassil.TextChunk():
                return expression.original_text or ""
            case hassil.RuleReference(rule_name=name):
                return self._said(self._grammar.expansion_rules[name].expression, domain)
            case hassil.Alternative(items=items):
                return self._said(choose(items), domain)
            case hassil.Permutation(items=items):
                order = self._chance.sample(items, len(items))
                return " ".join(self._said(one, domain) for one in order)
            case hassil.Sequence(items=items):
                return "".join(self._said(one, domain) for one in items)
        assert isinstance(expression, hassil.ListReference)
        if inline := expression.get_inline_range():
            return str(inline[0])
        if expression.list_name == "name":
            return NAMES[domain]
        match (self._lists | self._grammar.slot_lists)[expression.list_name]:
            case hassil.TextSlotList(values=values):
                return self._said(choose(values).text_in, domain)
            case hassil.RangeSlotList(start=start, stop=stop, step=step):
                numbers = range(start, stop + 1, step)
                return str(choose([one for one in numbers if 10 <= one <= 30] or numbers))
        return TEXT


def _trimmed(value: object) -> object:
    return value.strip() if isinstance(value, str) else value


def _reading_behind(plan: Plan) -> Reading | None:
    if not (reply := plan.steps and dict(plan.steps[0].slots).get(REWORD)):
        return None
    said = reply.command.said
    values = {
        key: one[0].name if isinstance(one, tuple) else one for key, one in said.values.items()
    }
    return said.block.intent, values


def compared(code: str, count: int, seed: int = 1) -> Iterator[tuple[str, bool, str]]:
    """Each sentence, whether the hub reads it as hassil does, and the reply."""
    chance = random.Random(seed)
    sampler, responder = Sampler(code, chance), responder_in(code, full_house())
    for _, block, domain in chance.sample(sampler.blocks, min(count, len(sampler.blocks))):
        plan = responder.plan(sentence := sampler.sentence(block, domain), HERE)
        if theirs := sampler.readings(sentence):
            yield sentence, _reading_behind(plan) in theirs, responder.foresee(plan)


@app.command(help=__doc__)
def sampled_intents(
    language: Annotated[list[str] | None, typer.Option(help="By default, all of them.")] = None,
    count: Annotated[int, typer.Option(help="Sentences in each language.")] = 100,
    seed: int = 1,
) -> None:
    # A language with sentence files of our own reads most sentences with those.
    codes = language or [code for code in get_languages() if code not in ("en", "de")]
    total = Counter[bool]()
    for code in codes:
        for sentence, agrees, _ in compared(code, count, seed):
            total[agrees] += 1
            if not agrees:
                print(code, sentence)
    figures = {"languages": len(codes), "sentences": total.total(), "read_otherwise": total[False]}
    report("Sampled sentences", figures, {"read_otherwise": "0"})
