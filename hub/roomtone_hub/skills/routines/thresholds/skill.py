"""Alerts: routines that only tell of a sensor's limit or a device's state."""

from collections.abc import Sequence

from roomtone_hub.skills.routines.spoken import SpokenTriggers
from roomtone_hub.skills.routines.store import Automation
from roomtone_hub.understanding.plan import Step


class Thresholds(SpokenTriggers):
    id = "threshold"

    def seen_by(self, step: Step) -> list[Automation]:
        return [one for one in super().seen_by(step) if one.is_alert]

    def report(self, chosen: Sequence[Automation], step: Step) -> str:
        if not chosen:
            return self.wording.say("no_such" if self.seen_by(step) else "none")
        labels = self.language.listed([self.label(one) for one in chosen])
        return self.wording.say("listed", count=len(chosen), labels=labels)
