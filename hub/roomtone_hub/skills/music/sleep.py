"""The sleep timer: setting, extending, cancelling and reading it."""

import math
from collections.abc import Sequence
from functools import partial

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.music.terms import Controls, NowPlaying, Undo
from roomtone_hub.skills.music.decision import MusicDecision
from roomtone_hub.understanding.plan import Step

LONGEST_SLEEP_S = 24 * 3600


def decide_on_sleep(
    skill: Skill, controls: Controls, step: Step, meant: Sequence[NowPlaying], where: str
) -> MusicDecision:
    say, wanted, at_end = skill.wording.say, step.seconds, step.about == "end"
    sleeper = next((one for one in meant if one.sleep_in_s or one.sleeps_at_end), None)
    left = sleeper and sleeper.sleep_in_s
    if not sleeper and not at_end and (not wanted or step.about == "extend"):
        return MusicDecision(Outcome(say("no_sleep_timer")))
    if wanted and step.about == "extend":
        wanted += left or 0
        if wanted > LONGEST_SLEEP_S:
            return MusicDecision(Outcome(say("too_long"), failed=True))

    async def set_timer(room: str) -> Undo:
        session = controls.session_in(room)
        return session.sleep_at(None, at_end=True) if at_end else session.sleep_in(wanted)

    actions = [partial(set_timer, one.rooms[0]) for one in meant]
    if step.intent == "music.sleep.cancel":
        return MusicDecision(Outcome(say("sleep_cancelled")), actions)
    seconds = wanted or left or 0
    if seconds != step.seconds and seconds > 60:
        seconds = 60 * math.ceil(seconds / 60)
    duration, part = (
        skill.language.duration(max(1, seconds)),
        skill.wording.phrase(f"this_{meant[0].kind}"),
    )
    key = "sleep_at_end" if at_end or not seconds else "sleep"
    if step.intent == "music.sleep.query":
        key = "sleep_at_end_in" if seconds and sleeper and sleeper.sleeps_at_end else key
        return MusicDecision(Outcome(say(key, duration=duration, part=part, where=where)))
    text = say(key, duration=duration, part=part, where=where)
    return MusicDecision(
        Outcome(text, called_off=None if sleeper else say("sleep_cancelled")), actions
    )
