"""A house with one of everything, and random sentences for it from a language's own templates."""

import hassil
from home_assistant_intents import get_intents

from roomtone_hub.app.intents.house import domain_of
from roomtone_hub.app.intents.mapping import INTENTS
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room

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


def full_house():
    house = House([HERE], DEVICES)
    house.take_rooms("", [Room(AREA, Floor(FLOOR))])
    return house


class Sampler:
    def __init__(self, code, chance):
        self._grammar, self._chance = hassil.Intents.from_dict(get_intents(code)), chance
        names = [(name, name, {"domain": domain}) for domain, name in NAMES.items()]
        self._lists = {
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
            if name in INTENTS and (domains or not wanted)
        ]

    def sentence(self, block, domain):
        return " ".join(self._said(self._chance.choice(block.sentences).expression, domain).split())

    def readings(self, sentence):
        """What hassil makes of it: each an intent and its slots."""
        found = hassil.recognize_all(
            sentence, self._grammar, self._lists, intent_context={"area": HERE}
        )
        return [
            (one.intent.name, {key: slot.value for key, slot in one.entities.items()})
            for one in found
        ]

    def _said(self, expression, domain):
        choose = self._chance.choice
        match expression:
            case hassil.TextChunk():
                return expression.original_text
            case hassil.RuleReference(rule_name=name):
                return self._said(self._grammar.expansion_rules[name].expression, domain)
            case hassil.Alternative(items=items):
                return self._said(choose(items), domain)
            case hassil.Permutation(items=items):
                order = self._chance.sample(items, len(items))
                return " ".join(self._said(one, domain) for one in order)
            case hassil.Sequence(items=items):
                return "".join(self._said(one, domain) for one in items)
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
