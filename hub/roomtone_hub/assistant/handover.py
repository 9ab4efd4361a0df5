"""Which words the house's skills keep, and which go to the assistant."""

from dataclasses import replace

from roomtone_hub.actions.registry import Registry
from roomtone_hub.assistant.words import assistant_wording
from roomtone_hub.config.assistant import Agent
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.support.toml_file import ConfigError
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import (
    ASSISTANT,
    CHAT,
    GUESSED,
    Completeness,
    Plan,
    Step,
    family_of,
    is_query,
)

MOST_OPEN_QUESTIONS = 500


class Handover:
    """Any thread may call it."""

    def __init__(
        self,
        house: House,
        skills: Registry,
        agent: Agent | None,
        has_brain: bool,
        language: Language,
    ) -> None:
        wording = assistant_wording(language)
        self.foreseen, self._patterns = wording.phrase("foreseen"), wording.patterns
        self._house, self._agent, self._has_brain = house, agent, has_brain
        self._skills = skills
        self._check_local()
        self._asked: dict[str, None] = {}  # places, the oldest first

    def _check_local(self) -> None:
        """A slip in `local` would send a skill's commands out of the house without a word."""
        known = sorted(one.id for one in self._skills if not (one.is_private or one.is_plugin))
        for name in (self._agent and self._agent.local) or ():
            if name not in known:
                raise ConfigError(
                    f'[assistant.agent] local: "{name}" is not a skill that can stay local'
                    f"{did_you_mean(name, known) or '.'} Those are {', '.join(known)}."
                )

    def has_asked(self, place: str) -> bool:
        """The last thing said in that place was a question of the LLM's or the agent's."""
        return place in self._asked

    def note_question(self, place: str, is_open: bool) -> None:
        self._asked.pop(place, None)
        if is_open:
            self._asked[place] = None
        if len(self._asked) > MOST_OPEN_QUESTIONS:
            del self._asked[next(iter(self._asked))]

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan, asker = rest(request.text), request.asker
        if not (self._agent or self._has_brain):
            return plan
        if not all(map(self._is_local, plan.steps)):
            plan = replace(plan, steps=(), route="none", reason="its skill is left to the agent")
        if not request.may_chat or not split_words(plan.text):
            return plan
        if plan.only_stops and self._patterns["small_talk"].match(plan.text):
            is_talk = self.has_asked(asker.place) or not asker.is_in_a_room
            return _as_chat(plan) if is_talk else plan
        return _as_chat(plan) if not plan.steps or self._is_general(plan) else plan

    def _is_local(self, step: Step) -> bool:
        if not self._agent:
            return True
        skill = self._skills[family_of(step.intent)]
        if skill.skips_hooks:  # what must always work is left to nobody else
            return True
        return not skill.is_private and (self._agent.local is None or skill.id in self._agent.local)

    def _is_general(self, plan: Plan) -> bool:
        """A skill took words that it did not know, and nothing shows that they are for it."""
        if plan.continues:
            return False
        if self._patterns["wants_ideas"].match(plan.text) and all(
            is_query(step.intent) for step in plan.steps
        ):
            return True
        in_doubt = plan.skips_words or any(step.has_strange_words for step in plan.steps)
        if self._patterns["open_question"].match(plan.text.replace("\u2019", "'")):
            return in_doubt or (plan.route == GUESSED and not self._is_of_the_house(plan.text))
        return in_doubt and not self._is_of_the_house(plan.text)

    def _is_of_the_house(self, text: str) -> bool:
        said = f" {' '.join(split_words(text))} "
        names = (f" {' '.join(split_words(name))} " for name in self._house.names())
        return bool(self._patterns["of_the_house"].search(text)) or any(
            name in said for name in names
        )


def _as_chat(plan: Plan) -> Plan:
    # Nearly any question could be the start of a command, if its words were a name.
    is_over = plan.starts_loosely and plan.text.rstrip().endswith("?")
    completeness = Completeness.COULD_GO_ON
    completeness = completeness if is_over else completeness.or_later(plan.completeness)
    reason = f"no house command: {plan.reason}"
    return Plan(plan.text, plan.room, (Step(CHAT),), completeness, ASSISTANT, reason)
