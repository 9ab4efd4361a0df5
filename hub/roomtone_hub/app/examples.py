"""What can be said in a room. Each example has just been planned, so none is shown that fails."""

from collections.abc import Iterator, Sequence
from itertools import islice

from roomtone_hub.actions.skill import Skill
from roomtone_hub.app.intents.samples import samples
from roomtone_hub.app.intents.sentences import sentences_of
from roomtone_hub.config import Routine
from roomtone_hub.home.asker import Asker
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Readings
from roomtone_hub.skills.help.suggestions import has_suggestions, names_for, suggestions
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.turn.responder import Responder
from roomtone_hub.web.dashboard.examples import Examples, Topic


def examples_for(
    responder: Responder,
    house: House,
    readings: Readings,
    lists: ListStore,
    routines: Sequence[Routine],
    room: str,
) -> Examples:
    """Any thread may call it."""
    responder = responder.of(Asker(room))
    language, skills = responder.language, responder.registry
    names = names_for(house, room, lists.lists, readings.by_room("temperature"))

    def skill_of(text: str) -> str | None:
        plan = responder.plan_afresh(text, room)
        skill = skills.for_step(plan.steps[0]) if plan.is_whole else None
        return skill.id if skill and skill.is_set_up() else None

    def found() -> Iterator[tuple[str, str]]:
        phrases = (one.say[0] for one in routines if one.say and one.room in (None, room))
        yield from ((Routines.id, one) for one in phrases if skill_of(one))
        yield from (one for one in suggestions(language, skills, names) if skill_of(one[1]))
        if not has_suggestions(language):
            for wordings in samples(sentences_of(language), names):
                understood = ((id, text) for text in wordings if (id := skill_of(text)))
                yield from islice(understood, 1)

    by_skill: dict[str, dict[str, None]] = {}
    for id, text in found():
        by_skill.setdefault(id, {})[text] = None
    topics = [
        Topic(skill=id, title=_title(skills[id]), examples=list(texts))
        for id, texts in by_skill.items()
        if skills[id].is_set_up()
    ]
    lacking = (one for one in skills if not one.is_plugin and not one.is_set_up())
    return Examples(
        language=language.code,
        topics=topics,
        not_set_up=[ability for one in lacking if (ability := one.wording.data["ability"])],
        has_assistant=responder.has_assistant,
    )


def _title(skill: Skill) -> str:
    ability = "" if skill.is_plugin else skill.wording.data["ability"]
    return ability or skill.id.replace("_", " ")
