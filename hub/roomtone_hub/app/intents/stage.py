"""The stage that tries the package's sentences on words that none of our own accounts for."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from zoneinfo import available_timezones

from roomtone_hub.actions.rewording import REWORD
from roomtone_hub.app.intents.house import Home, HouseNames
from roomtone_hub.app.intents.mapping import INTENTS, Command, Misfit, Refused, step_for
from roomtone_hub.app.intents.replies import PackageReply
from roomtone_hub.app.intents.sentences import Recognised, sentences_of
from roomtone_hub.language.hassil_format import FreeText
from roomtone_hub.language.language import Language
from roomtone_hub.language.letters import LetterAttempt, LetterIndex, Letters
from roomtone_hub.language.negations import is_negated
from roomtone_hub.language.patterns import (
    UNKNOWN_COST,
    Found,
    Match,
    MatchAttempt,
    Pattern,
    Slot,
    whole_match,
)
from roomtone_hub.language.time_said import When
from roomtone_hub.skills.clock.time_zones import city_of
from roomtone_hub.skills.delays.skill import Delays
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import UNCLEAR, Completeness, Plan, Step, is_query

MOST_LETTERS = 300
LONGEST_TOWN = 3  # words
TITLE = "search_query"
LATER = "conversation_command"  # the slot of a timer that holds a command for when it ends


@dataclass(eq=False)
class _Deferred:
    """A pattern that is compiled when it is first looked into."""

    compile: Callable[[], Pattern]

    @cached_property
    def body(self) -> Pattern:
        return self.compile()

    def match(self, reading: MatchAttempt, at: int) -> Sequence[Match]:
        return self.body.match(reading, at)


class PackageSentences:
    """Nothing is loaded until it is first needed."""

    def __init__(self, language: Language, home: Home, delays: Delays) -> None:
        self._language, self._home, self._delays = language, home, delays
        self._names = HouseNames(language, home)
        self.sentence = _Deferred(self._by_words)  # for the search by sound

    def _by_words(self) -> Pattern:
        return sentences_of(self._language).by_words(self._names.word_readers(), INTENTS)

    def plan(self, request: Request, rest: Rest) -> Plan:
        own = rest(request.text)
        is_an_extra = self._language.is_complete  # our own sentences then say what is unfinished
        if is_an_extra and not request.may_borrow:
            return own
        if own.continues or (own.is_whole and not _is_loose(own)):
            return own
        if not 0 < len((letters := Letters.of(request.text)).plain) <= MOST_LETTERS:
            return own
        found = self._best(self._recognise(letters), request)
        if not found and not own.steps and not is_an_extra and self._is_start(letters, INTENTS):
            return replace(own, completeness=Completeness.UNFINISHED, starts_loosely=False)
        if not found or (found[0].missing and is_an_extra) or not _is_better(*found, own):
            return own
        step, said = found
        is_open = said.has_free_text or self._is_start(letters, [said.block.intent])
        completeness = Completeness.COULD_GO_ON if is_open else Completeness.CLOSED
        if own.completeness is Completeness.UNFINISHED and not own.starts_loosely:
            completeness = own.completeness
        reason = f"matched {step.intent}, as Home Assistant's {said.block.intent}"
        plan = Plan(request.text, request.room, (step,), completeness, "grammar", reason)
        return replace(plan, has_free_text=said.has_free_text, is_borrowed=True)

    def _recognise(self, letters: Letters) -> list[Recognised]:
        sentences, names = sentences_of(self._language), self._names.readers()
        towns = {**names, "name": _read_large_town if self._language.is_complete else _read_town}
        found = sentences.recognise(letters, names, INTENTS)
        return found or sentences.recognise(letters, towns, ["HassGetWeather"])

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
        if self._is_unsafe(command.said, texts) or self._starts_a_timer(request, texts):
            raise Misfit
        if LATER not in texts:
            return step_for(command)
        found = self._best(self._recognise(Letters.of(texts[LATER])), request)
        if not found or found[0].missing or found[0].at or not self._delays.can_delay(found[0]):
            raise Misfit
        return self._delays.delayed(found[0], When(seconds=command.seconds()))

    def _is_unsafe(self, said: Recognised, texts: Mapping[str, str]) -> bool:
        """Some of the package's sentences are too loose to act on."""
        language = self._language
        if language.is_complete and texts.keys() & {TITLE, LATER}:
            return True  # our own sentences have these, and know that chess is no music
        if any(is_negated(one, language) for key, one in texts.items() if key != "message"):
            return True
        is_a_bare_name = said.written.keys() == {"name"} and (
            not said.other_letters
            or whole_match(language.templates.rule("the"), [said.other_letters])
        )
        if is_a_bare_name and said.block.intent == "HassTurnOn":
            return not {"scene", "script"}.intersection(said.block.domains)
        title = texts.get(TITLE, "")
        return self._names_a_part_of_the_house(title) or self._is_a_command(title)

    def _names_a_part_of_the_house(self, title: str) -> bool:
        """The verb for "play" also means "set": "pon las luces del salón al ..." is no song."""
        words = f" {' '.join(split_words(title))} "
        names = (" ".join(split_words(name)) for name in self._home.house.names())
        return bool(title) and any(f" {name} " in words for name in names)

    def _is_a_command(self, title: str) -> bool:
        """The verb for "play" also starts things: "lance un minuteur de 5 minutes" is no song."""
        endings = (title.split()[skipped:] for skipped in (0, 1))
        texts = (Letters.of(" ".join(words)) for words in endings if len(words) > 1)
        return any(not one.has_free_text for text in texts for one in self._recognise(text))

    def _starts_a_timer(self, request: Request, texts: Mapping[str, str]) -> bool:
        """Nor is "mets un minuteur de ..." a song when its length is not understood."""
        if not (title := texts.get(TITLE)):
            return False
        opening = [request.text.partition(title)[0], *title.split()[:2]]
        return self._is_start(Letters.of(" ".join(opening)), ["HassStartTimer"])

    def _worded(self, step: Step, command: Command, error: str | None = None) -> Step:
        if self._language.is_complete:
            return step
        reply = PackageReply(sentences_of(self._language), command, error)
        slots = (slot for slot in step.slots if slot.name != REWORD)
        return replace(step, slots=(*slots, Slot(REWORD, reply)))


def _is_loose(own: Plan) -> bool:
    first, *more = own.steps
    return not more and (own.has_free_text or (is_query(first.intent) and not first.ids))


def _is_better(step: Step, said: Recognised, own: Plan) -> bool:
    """Words that are all known beat free text, and a device's name beats a kind of question."""
    if not own.steps:
        return True
    if step.missing or said.has_free_text:
        return False
    is_the_same = own.is_whole and step.intent == own.steps[0].intent
    return not is_the_same and (not own.is_whole or own.has_free_text or "name" in said.values)


def _read_large_town(reading: MatchAttempt, at: int) -> Iterator[Found]:
    assert isinstance(reading, LetterAttempt)
    known = (one.end for one in _large_towns().read(reading.letters, at) if one.end > at)
    return (Found(end, FreeText(), UNKNOWN_COST) for end in known)


def _read_town(reading: MatchAttempt, at: int) -> Iterator[Found]:
    """Home Assistant names a weather entity where we take any place.

    Only a town that is known can be told from its ending: "Berliner Wetter".
    """
    assert isinstance(reading, LetterAttempt)
    yield from _read_large_town(reading, at)
    for end in sorted(one for one in reading.letters.breaks if one > at)[:LONGEST_TOWN]:
        yield Found(end, FreeText(), UNKNOWN_COST + end - at)


@cache
def _large_towns() -> LetterIndex[None]:
    return LetterIndex((city_of(zone), None) for zone in available_timezones() if "/" in zone)
