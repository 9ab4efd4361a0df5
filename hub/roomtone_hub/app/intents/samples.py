"""The plainest wording of some of the package's sentences, for a language that has no others."""

from collections.abc import Iterator, Mapping

import hassil

from roomtone_hub.app.intents.sentences import Sentences

# The lists that each sample fills, and for a device's name, its domain.
WANTED = [
    ("HassTurnOn", {"area"}, "light"),
    ("HassTurnOff", {"name"}, "light"),
    ("HassLightSet", {"name", "brightness"}, "light"),
    ("HassTurnOn", {"name"}, "switch"),
    ("HassTurnOn", {"name"}, "fan"),
    ("HassTurnOn", {"name"}, "cover"),
    ("HassTurnOn", {"name"}, "lock"),
    ("HassTurnOn", {"name"}, "scene"),
    ("HassStartTimer", {"timer_minutes"}, ""),
    ("HassTimerStatus", set(), ""),
    ("HassCancelAllTimers", set(), ""),
    ("HassGetCurrentTime", set(), ""),
    ("HassGetCurrentDate", set(), ""),
    ("HassGetWeather", set(), ""),
    ("HassMediaNext", set(), ""),
]
NUMBERS = {"brightness": "40", "timer_minutes": "10"}


def samples(sentences: Sentences, names: Mapping[str, str]) -> Iterator[list[str]]:
    """For each that is wanted, its wordings. Not all of them need be understood."""
    for intent, lists, domain in WANTED:
        known = {"name": names.get(domain), "area": names.get("room_with_lights"), **NUMBERS}
        values = {key: value for key in lists if (value := known[key])}
        wordings = []
        for block in sentences.blocks:
            domains = block.domains or (block.fixed.get("domain", domain),)
            if block.intent == intent and domain in domains and values.keys() == lists:
                for template in block.templates:
                    parts: list[tuple[str, bool]] = []
                    _add_plainest(template, sentences.scope.expansion_rules, parts)
                    if {text for text, is_list in parts if is_list} == lists:
                        filled = (values[text] if is_list else text for text, is_list in parts)
                        wordings.append(" ".join("".join(filled).split()))
        yield wordings


def _add_plainest(
    part: str | hassil.Expression, rules: Mapping[str, str], parts: list[tuple[str, bool]]
) -> None:
    """Words, and the names of lists: each first choice, and no option but a word's ending."""
    match part:
        case str():
            _add_plainest(hassil.parse_sentence(part).expression, rules, parts)
        case hassil.TextChunk():
            parts.append((part.original_text, False))
        case hassil.ListReference():
            parts.append((part.list_name, True))
        case hassil.RuleReference():
            _add_plainest(rules[part.rule_name], rules, parts)
        case hassil.Alternative():
            is_in_a_word = parts and not parts[-1][1] and parts[-1][0][-1:].isalpha()
            if is_in_a_word or not part.is_optional:
                _add_plainest(part.items[0], rules, parts)
        case hassil.Group():
            for item in part.items:
                _add_plainest(item, rules, parts)
