"""What forgetting would take, to be shown before it does."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from roomtone_hub.language.language import Wording
from roomtone_hub.memory.erasing import ACTIONS, TURNS, Taken
from roomtone_hub.memory.facts import EVERYONE, Fact, Viewer

MOST_QUOTED = 20


class Preview(NamedTuple):
    facts: Sequence[Fact]
    earlier: Sequence[Fact]  # wordings that the viewer reaches
    counts: Counter[str]  # of what goes with the facts, by kind
    turns: Sequence[str]  # the words of the newest few that are the viewer's own
    reaches_others: bool  # a named person's conversation, who is not the viewer
    wording: Wording

    @classmethod
    def of(
        cls,
        facts: Sequence[Fact],
        earlier: Sequence[Fact],
        taken: Sequence[Taken],
        viewer: Viewer,
        wording: Wording,
    ) -> "Preview":
        counts = Counter(map(_kind, taken)) + Counter(earlier_wordings=len(earlier))
        counts += Counter(reports=len({one.source for one in facts if one.kind == "document"}))
        turns = [one for one in taken if one.holder is TURNS]
        own = [
            one.words
            for one in sorted(turns, key=lambda one: -one.id)
            if viewer is EVERYONE or (one.person and one.person == viewer)
        ]
        reaches_others = any(one.person not in (None, viewer) for one in taken)
        return cls(facts, earlier, counts, own[:MOST_QUOTED], reaches_others, wording)

    @property
    def goes_further(self) -> bool:
        """An imported conversation never drew on the fact: it only has the same sentence."""
        return "imported" in self.counts

    def phrases(self) -> list[str]:
        return [
            self.wording.phrase(f"goes_{kind}", count=count) for kind, count in self.counts.items()
        ]


def _kind(one: Taken) -> str:
    if one.holder is TURNS:
        return "turns" if one.is_whole else "replies"
    return "actions" if one.holder is ACTIONS else "imported" if one.is_imported else "examples"
