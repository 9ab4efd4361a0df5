"""The stages from words to a plan, in order (see understanding/pipeline.py).

The words go down the list, and the plan comes back up it. So a stage near the top has the last
word, and one near the bottom has the first try.
"""

import inspect
from collections.abc import Callable
from functools import partial

from roomtone_hub.app.intents.stage import PackageSentences
from roomtone_hub.app.services import Services
from roomtone_hub.assistant.handover import Handover
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.embedder import Embedder
from roomtone_hub.skills.calls.skill import Calling
from roomtone_hub.skills.custom.skill import Custom
from roomtone_hub.skills.delays.reading import DelayReading
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.skills.devices.companions import Companions
from roomtone_hub.skills.devices.offers import Offers
from roomtone_hub.skills.devices.players import Players
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.skills.emergency.skill import Emergency
from roomtone_hub.skills.help.refusals import Refusals
from roomtone_hub.skills.memory.wishes import Wishes
from roomtone_hub.skills.music.reading import MusicReading
from roomtone_hub.skills.music.skill import Music
from roomtone_hub.skills.routines.reading import TriggerReading
from roomtone_hub.skills.routines.skill import Routines
from roomtone_hub.skills.shared.people import room_of
from roomtone_hub.skills.stop.skill import Stop
from roomtone_hub.understanding.confirmation import Confirmation
from roomtone_hub.understanding.contractions import Contractions
from roomtone_hub.understanding.corrections import Corrections
from roomtone_hub.understanding.edits import Editor
from roomtone_hub.understanding.exact import ExactMatch, within_length
from roomtone_hub.understanding.example_matcher import ExampleMatcher
from roomtone_hub.understanding.follow_ups import FollowUps
from roomtone_hub.understanding.guessing import Guessing
from roomtone_hub.understanding.pipeline import Request, Stage, plan_by
from roomtone_hub.understanding.possessives import Possessives
from roomtone_hub.understanding.pronouns import Pronouns
from roomtone_hub.understanding.run_on import RunOn
from roomtone_hub.understanding.same_place import SamePlace
from roomtone_hub.understanding.shared_verb import SharedVerb
from roomtone_hub.understanding.variants import Variants


def stages(
    services: Services,
    handover: Handover,
    grammar: ExactMatch,
    package: PackageSentences,
    embedder: Embedder | None,
) -> list[Stage]:
    language, house, skills = services.language, services.house, services.registry

    def if_worded(kind: type, stage: Callable[[], Stage]) -> list[Stage]:
        """A stage is left out in a language that has no file for it."""
        return [stage()] if language.has_words_for(inspect.getfile(kind)) else []

    def emergency() -> Stage:
        if embedder:
            services.skill(Emergency).learn(embedder, list(skills))
        return partial(services.skill(Emergency).plan, skills=skills)

    devices = services.skill(Devices)
    players = Players(devices, house, services.music, skills.for_step)
    has_assistant = bool(services.personas or services.config.assistant.agent)
    own_room = partial(room_of, language=language, house=house)
    editor = Editor(language, house)
    routines, delays = services.skill(Routines), DelayReading(services.skill(Delays))
    guessing = (
        if_worded(ExampleMatcher, lambda: Guessing(language, house, skills, embedder).plan)
        if embedder
        else []
    )
    personas = services.personas
    wishes = if_worded(Wishes, lambda: Wishes(language, personas.adapts).plan) if personas else []
    exactly: list[Stage] = [
        *if_worded(Delays, lambda: delays.exact),  # a time in any sentence: "... in ten minutes"
        Companions(house, devices, skills.for_step).plan,  # "cool at 20" is two steps
        SamePlace(skills).plan,  # "the fan in the bedroom, and close the curtains"
        Variants(language).plan,  # "allumez" for "allume"
        package.plan,  # Home Assistant's sentences, where ours have none
        grammar.plan,  # the skills' own sentences, word for word
    ]
    shared_verb = if_worded(SharedVerb, lambda: SharedVerb(language).plan)
    routines.planning = lambda text, room: plan_by(
        [*shared_verb, *exactly], Request(text, Asker(room))
    )
    return [
        services.approvals.plan,  # a yes or the PIN, which must be in no plan that is kept
        Confirmation(language).plan,  # the answer to "Did you mean ...?"
        *if_worded(Emergency, emergency),  # a call for help is never left to a model
        services.skill(Stop).plan,  # "forget that", straight after a timer
        *if_worded(Refusals, lambda: Refusals(language, skills, has_assistant).plan),
        *wishes,  # "I prefer short answers", to a persona that adapts
        handover.plan,  # what no skill wants is for the assistant
        *if_worded(Devices, lambda: Offers(house).plan),  # "stop the mower": and send it home?
        FollowUps(editor, skills.is_relative).plan,  # "and eggs", "no, 12", "a bit more"
        *if_worded(Delays, lambda: delays.guessed),  # a time among words that fit no sentence
        *if_worded(Routines, lambda: TriggerReading(routines).plan),  # "... when the door opens"
        routines.plan,  # a routine's phrase becomes its steps
        services.skill(Custom).plan,  # and so does a custom sentence
        services.skill(Calling).plan,  # only the speaker's own words open a microphone elsewhere
        within_length,  # what follows would be slow on a pasted page
        *if_worded(Contractions, lambda: Contractions(language).plan),  # "the door's open"
        *if_worded(Possessives, lambda: Possessives(language, house, own_room).plan),  # "my light"
        *if_worded(Devices, lambda: players.plan),  # "pause" is for the TV, if that is what plays
        *guessing,  # words that are like a skill's examples
        Corrections(editor).plan,  # "the kitchen, no, the bedroom"
        *if_worded(MusicReading, lambda: MusicReading(services.skill(Music), services.music).plan),
        *if_worded(RunOn, lambda: RunOn(language).plan),  # "play jazz and turn off the lights"
        *shared_verb,  # "... the lights and the fan"
        Pronouns(language, skills, skills.is_relative).plan,  # "turn it off"
        *exactly,
    ]
