"""Small things that need no LLM: coins, dice, counting aloud and spelling."""

import random
from collections.abc import Iterator, Mapping

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.free_text import as_written
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Reader
from roomtone_hub.understanding.plan import Step

MOST_DICE = 10
MOST_COUNTED = 100
LONGEST_WORD = 45


class Games(Skill):
    id = "game"

    def readers(self) -> Mapping[str, Reader]:
        def word(reading: MatchAttempt, at: int) -> Iterator[Found]:
            if reading.words[at].isalpha() and len(reading.words[at]) <= LONGEST_WORD:
                written = as_written(reading.words[at : at + 1]).lower()  # with its accents
                yield Found(
                    at + 1, written if written.isalpha() else reading.words[at], UNKNOWN_COST
                )

        return {"word": word}

    def foresee(self, step: Step, room: str) -> Outcome:
        """What is left to chance cannot be foreseen."""
        said, say = dict(step.slots), self.wording.say
        if step.about == "spell":
            letters = (
                one if one.upper()[1:] else one.upper() for one in said["word"]
            )  # ß is no SS
            return Outcome(say("spelled", word=said["word"], letters=", ".join(letters)))
        if step.about != "count":
            return Outcome()
        first, last = int(said.get("first", 1)), int(said.get("last", 1))
        if abs(last - first) > MOST_COUNTED:
            return Outcome(say("too_far", most=MOST_COUNTED), failed=True)
        way = 1 if first <= last else -1
        return Outcome(say("said", words=", ".join(map(str, range(first, last + way, way)))))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        said, say = dict(step.slots), self.wording.say
        match step.about:
            case "coin":
                return Outcome(say(random.choice(["heads", "tails"])))
            case "dice":
                count, sides = int(said.get("count", 1)), int(said.get("sides", 6))
                if not (0 < count <= MOST_DICE and sides > 1):
                    return Outcome(say("bad_dice", most=MOST_DICE), failed=True)
                rolls = [random.randint(1, sides) for _ in range(count)]
                listed = self.language.listed([*map(str, rolls)])
                return Outcome(say("rolled", count=count, rolls=listed, total=sum(rolls)))
            case "number":
                ends = sorted([int(said.get("first", 1)), int(said.get("last", 100))])
                return Outcome(say("said", words=random.randint(*ends)))
        return self.foresee(step, room)
