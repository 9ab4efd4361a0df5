"""What is said once a plan's steps have been taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from roomtone_hub.actions.approval import APPROVAL
from roomtone_hub.actions.skill import COVERS, Outcome
from roomtone_hub.language.language import Wording
from roomtone_hub.understanding.exact import MAX_CHARACTERS
from roomtone_hub.understanding.plan import Plan, Step, is_query


@dataclass(frozen=True)
class Reply:
    text: str  # nothing, to stay silent
    asks: bool = False  # it ends on a question, so listen for the answer
    amendable: bool = False  # "... in the bedroom" would change what was just done
    failed: bool = False
    to_reword: str = ""  # the last step's result in full, if an LLM is to put it in its own words


def reply_to(plan: Plan, outcomes: Sequence[Outcome], wording: Wording) -> Reply:
    if not plan.steps:
        too_long = len(plan.text) > MAX_CHARACTERS
        return Reply(plan.refusal or wording.say("too_long" if too_long else "not_understood"))
    outcomes = _in_brief(plan.steps, outcomes)
    statements = [outcome.text for outcome in outcomes if not outcome.asks_for]
    # A "yes" must answer the question that was heard, so one for approval comes first.
    asking = sorted(outcomes, key=lambda outcome: outcome.asks_for != APPROVAL)
    questions = [outcome.text for outcome in asking if outcome.asks_for]
    return Reply(
        " ".join(filter(None, statements + questions[:1])),
        asks=bool(questions),
        amendable=not questions and outcomes[-1].amendable,
        failed=any(outcome.failed for outcome in outcomes),
        to_reword=outcomes[-1].to_reword,
    )


def _in_brief(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> list[Outcome]:
    """A routine's reply stands for its confirmations, and is said only if all went well."""
    brief = list(outcomes)
    for end, step in enumerate(steps[: len(outcomes)]):
        if count := dict(step.slots).get(COVERS):
            covered = range(end - count, end)
            went_well = not any(outcomes[at].failed or outcomes[at].asks_for for at in covered)
            for at in (
                [at for at in covered if not is_query(steps[at].intent)] if went_well else [end]
            ):
                brief[at] = replace(outcomes[at], text="")
    return brief
