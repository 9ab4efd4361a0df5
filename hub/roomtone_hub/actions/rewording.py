"""A step may bring its own words for an outcome, in a language in which its skill has none."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.understanding.plan import Step

REWORD = "reword"  # the slot with a function of the step and its outcome


@dataclass(frozen=True)
class WithFacts(Outcome):
    """What that function cannot find out for itself."""

    facts: Mapping[str, Any] = field(default_factory=dict)


def reworded(step: Step, outcome: Outcome) -> Outcome:
    reword = dict(step.slots).get(REWORD)
    return reword(step, outcome) if callable(reword) else outcome  # storing a step loses it
