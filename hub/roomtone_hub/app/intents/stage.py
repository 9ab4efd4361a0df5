"""The stage that tries the package's sentences on words that none of our own accounts for."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property
from zoneinfo import available_timezones

from roomtone_hub.actions.rewording import REWORD
from roomtone_hub.app.intents.house import Home, HouseNames
from roomtone_hub.app.intents.mapping import INTENTS, Command, Misfit, Refused, step_for
from roomtone_hub.app.intents.negations import Negations
from roomtone_hub.app.intents.replies import PackageReply
from roomtone_hub.app.intents.sentences import Recognised, sentences_of
from roomtone_hub.language.hassil_format import FreeText
from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import LetterAttempt, LetterIndex, Letters
from roomtone_hub.language.patterns import UNKNOWN_COST, Found, MatchAttempt, Pattern, Slot
from roomtone_hub.language.time_said import When
from roomtone_hub.skills.clock.time_zones import city_of
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Plan, Step

MOST_LETTERS = 300
LONGEST_TOWN = 3  # words
LATER = "conversation_command"  # the slot of a timer that holds a command for when it ends


class PackageSentences:
    """Nothing is loaded until it is first needed."""

    def __init__(self, language: Language, home: Home, delays: Delays) -> None:
        self._language, self._home, self._delays = language, home, delays
        self._names = HouseNames(language, home)

    @cached_property
    def body(self) -> Pattern:
        """Its sentences word by word, for the search by sound."""
        return sentences_of(self._language).by_words(self._names.word_readers(), INTENTS)

    def plan(self, request: Request, rest: Rest) -> Plan:
        own, letters = rest(request.text), Letters.of(request.text)
        if own.is_whole or own.continues or not 0 < len(letters.plain) <= MOST_LETTERS:
            return own
        found = self._best(self._recognise(letters), request)
        is_an_extra = self._language.is_complete  # our own sentences then say what is unfinished
        if found is None or (found[0].missing and (own.steps or is_an_extra)):
            if not is_an_extra and not own.steps and self._is_start(letters, INTENTS):
                return replace(own, completeness=Completeness.UNFINISHED, starts_loosely=False)
            return own
        step, said = found
        if own.steps and said.has_free_text:  # our question is better than a wildcard's guess
            return own
        is_open = said.has_free_text or self._is_start(letters, [said.block.intent])
        completeness = Completeness.COULD_GO_ON if is_open else Completeness.CLOSED
        if own.completeness is Completeness.UNFINISHED and not own.starts_loosely:
            completeness = own.completeness
        reason = f"matched {step.intent}, as Home Assistant's {said.block.intent}"
        plan = Plan(request.text, request.room, (step,), completeness, "grammar", reason)
        return replace(plan, has_free_text=said.has_free_text)

    def _recognise(self, letters: Letters) -> list[Recognised]:
        sentences, names = sentences_of(self._language), self._names.readers()
        if (found := sentences.recognise(letters, names, INTENTS)) or self._language.is_complete:
            return found
        return sentences.recognise(letters, {**names, "name": _read_town}, ["HassGetWeather"])

    def _is_start(self, letters: Letters, intents: Collection[str]) -> bool:
        return sentences_of(self._language).is_start(letters, self._names.readers(), intents)

    def _best(self, readings: list[Recognised], request: Request) -> tuple[Step, Recognised] | None:
        """A refusal gives way to another reading, but not to a looser one."""
        refusal: tuple[Step, Recognised] | None = None
        for said in readings:
            if refusal and said.cost > refusal[1].cost:
                break
            command = Command(said, request.room, self._home)
            try:
                return self._worded(self._step(command, request), command), said
            except Misfit:
                continue
            except Refused as why:
                unclear = Step("device.query", name=request.text, missing=UNCLEAR)
                refusal = refusal or (self._worded(unclear, command, str(why)), said)
        return refusal

    def _step(self, command: Command, request: Request) -> Step:
        texts = {key: one for key, one in command.values.items() if isinstance(one, FreeText)}
        if any(self._negations.are_in(one) for key, one in texts.items() if key != "message"):
            raise Misfit
        if LATER not in texts:
            return step_for(command)
        found = self._best(self._recognise(Letters.of(texts[LATER])), request)
        if not found or found[0].missing or found[0].at or not self._delays.can_delay(found[0]):
            raise Misfit
        return self._delays.delayed(found[0], When(seconds=command.seconds()))

    def _worded(self, step: Step, command: Command, error: str | None = None) -> Step:
        if self._language.is_complete:
            return step
        reply = PackageReply(sentences_of(self._language), command, error)
        slots = (slot for slot in step.slots if slot.name != REWORD)
        return replace(step, slots=(*slots, Slot(REWORD, reply)))

    @cached_property
    def _negations(self) -> Negations:
        return Negations(self._language)


def _read_town(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Home Assistant names a weather entity where we take any place.

    Only a town that is known can be told from its ending: "Berliner Wetter".
    """
    assert isinstance(reading, LetterAttempt)
    known = (one.end for one in _large_towns().read(reading.letters, at) if one.end > at)
    yield from (Found(end, FreeText(), UNKNOWN_COST) for end in known)
    for end in sorted(one for one in reading.letters.breaks if one > at)[:LONGEST_TOWN]:
        yield Found(end, FreeText(), UNKNOWN_COST + end - at)


@cache
def _large_towns() -> LetterIndex[None]:
    return LetterIndex((city_of(zone), None) for zone in available_timezones() if "/" in zone)
