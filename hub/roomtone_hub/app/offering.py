"""The grammar's side of all the skills that have a schema."""

from collections.abc import Sequence

from roomtone_hub.actions.plugged import Plugged
from roomtone_hub.actions.registry import Listed, Registry
from roomtone_hub.actions.skill import Skill
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.skills.abilities.answer import Abilities
from roomtone_hub.skills.calculator.skill import Arithmetic
from roomtone_hub.skills.shared import lookups
from roomtone_hub.skills.weather.skill import Weather


def with_offered_skills(
    language: Language, house: House, registry: Registry, house_skills: Sequence[Skill]
) -> list[Skill]:
    """They come after the house's own, which so win a sentence that both could read."""
    skills = [
        *house_skills,
        Weather(language, registry, house),
        Arithmetic(language, registry),
        lookups.News(language, registry),
        lookups.Stocks(language, registry),
        lookups.Search(language, registry),
        lookups.Manual(language, registry),
        lookups.Abilities(language, registry),
        Plugged(language, registry),
    ]
    registry.add(Listed.of(Abilities(language, registry, skills)))
    return skills
