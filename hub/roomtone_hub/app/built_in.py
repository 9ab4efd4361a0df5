"""The skills with a schema that come with Roomtone."""

from collections.abc import Callable
from datetime import datetime

from roomtone_hub.actions.registry import Listed, Registry
from roomtone_hub.config import Config
from roomtone_hub.skills.calculator.answer import Calculator
from roomtone_hub.skills.manual.answer import Manual
from roomtone_hub.skills.news.answer import News
from roomtone_hub.skills.search.answer import Search
from roomtone_hub.skills.shared.online import OnlineSkill
from roomtone_hub.skills.stocks.answer import Stocks
from roomtone_hub.skills.weather.answer import Weather


def built_in_skills(config: Config | None, now: Callable[[], datetime]) -> Registry:
    registry = Registry()
    online: list[OnlineSkill] = [
        Weather(config.weather if config else None, config.units if config else "metric", now),
        News(config.news if config else None),
        Stocks(config.stocks if config else None),
        Search(config.search if config else None),
    ]
    for skill in online:
        registry.add(Listed.of(skill, off=skill.off))
        if not skill.off:
            registry.checks.append(skill.service.status)
    registry.add(Listed.of(Calculator(config.timezone if config else "")))
    registry.add(Listed.of(Manual(config)))
    return registry
