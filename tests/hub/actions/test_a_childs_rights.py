from typing import get_args

import pytest
from pydantic import ValidationError

from roomtone_hub.actions.permission import ActionKind, PermissionRule, rule_for
from roomtone_hub.config.language import Person, Right
from roomtone_hub.home.asker import Asker, Recognition
from roomtone_hub.skills.routines.spoken import unattended


def rules(asker):
    return {kind: rule_for(asker, kind) for kind in ActionKind}


def child(**choices):
    return Asker("hall", person="max", recognition=Recognition.CHILD, **choices)


@pytest.mark.parametrize("right", get_args(Right))
def test_a_choice_changes_one_row_and_gives_no_more_than_any_voice_has(right):
    kind, usual = ActionKind[right.upper()], rules(child())
    assert rules(child(may=(right,))) == usual | {kind: rule_for(Asker("hall"), kind)}
    denied = child(may_not=(right,))
    assert rules(denied) == rules(unattended(denied)) == usual | {kind: PermissionRule.NO}


@pytest.mark.parametrize(
    ("choices", "cure"),
    [
        ({"may": ["cancel"]}, "add `child = true`"),
        ({"child": True, "may": ["open"], "may_not": ["open"]}, "remove one"),
        ({"child": True, "may": ["manage"]}, "'announce', 'calendar'"),
    ],
)
def test_an_unclear_choice_is_refused(choices, cure):
    with pytest.raises(ValidationError, match=cure):
        Person(name="Max", **choices)
