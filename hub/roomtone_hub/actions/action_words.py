"""Steps in words, so that whoever is asked to approve them knows what a yes would do."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime

from roomtone_hub.actions.skill import RUN, Skill, Traits, arguments_of
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.understanding.plan import Step

AMOUNTS = ("percent", "degrees", "value")
VALUES = (*AMOUNTS, "colour", "kelvin")  # the fields of a step that a yes is to


class ActionWords:
    def __init__(
        self,
        language: Language,
        wording: Wording,
        now: Callable[[], datetime],
        skill_of: Callable[[Step], Skill | None],
    ) -> None:
        self._skill_of = skill_of
        self._language, self._wording, self._now = language, wording, now

    def described(self, steps: Sequence[Step]) -> str:
        phrase, actions = self._wording.phrase, []
        for step in steps:
            if step.intent == RUN:
                actions.append(self._skill_in_words(step))
                continue
            names = self._language.listed(
                [phrase("device", name=one) for one in step.targets or [""]]
            )
            traits = skill.traits(step) if (skill := self._skill_of(step)) else Traits()
            action = traits.words.format(things=names, name=step.name)
            action = action or phrase("change", devices=names)
            if value := next((one for one in VALUES if getattr(step, one) is not None), None):
                way = "by" if traits.is_relative and value in AMOUNTS else "to"
                said = getattr(step, value)
                said = f"{said:g}" if isinstance(said, float) else str(said).replace("_", " ")
                action = phrase(f"{way}_{value}", action=action, value=said)
            if step.at:
                due, today = datetime.fromisoformat(step.at), self._now().date()
                moment = time_wording(self._language).moment(due, today)
                action = phrase("later", action=action, moment=moment)
            actions.append(action)
        return self._language.listed(actions)

    def _skill_in_words(self, step: Step) -> str:
        """Every argument is read out, as a yes is to all of them."""
        values = [
            f"{name.replace('_', ' ')} {json.dumps(value, ensure_ascii=False)}"
            for name, value in arguments_of(step).items()
        ]
        action = self._wording.phrase("skill", name=step.targets[0])
        if not values:
            return action
        return self._wording.phrase("with", action=action, values=self._language.listed(values))
