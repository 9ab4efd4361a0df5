"""The sentences of the grammar that sound most like some words, with today's names in them."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations, islice

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from roomtone_hub.home.house import House
from roomtone_hub.language.accents import accented_words
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Pattern, Reader
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.automaton import Automaton
from roomtone_hub.understanding.beam_search import BeamSearch, Lexicon, Near
from roomtone_hub.understanding.guided_search import GuidedSearch

Phonemes = Callable[[Sequence[str], str], list[str]]  # of some words, in a language

NEAR_SHARE = 0.15  # of the phonemes; a nearest sentence that is farther gets a second search
UNLIKE_SHARE = 0.7  # of a whole phoneme, which an edit costs on average
MOST_PHONEMES = 120
MOST_NAMES = 80  # of a large house or a music library, only those that sound nearest are tried
NAMES_PREPARED = 200  # each takes some milliseconds
SHORTEST_NAME, NAME_ALIKE = 5, 65  # in phonemes, and of 100
LARGEST_NUMBER = 100
LEFT_OUT_COST, BACKGROUND_COST = 8, 3  # for each phoneme at either end that is not used


class SoundSearch:
    """Any thread may call it."""

    def __init__(
        self,
        language: Language,
        sentence: Pattern,
        house: House,
        names: Callable[[], Mapping[Reader, Sequence[str]]],
        phonemes: Phonemes,
    ) -> None:
        self.language, self._sentence = language, sentence
        self._house, self._skills_names, self._phonemes = house, names, phonemes
        data = language.wording_of(__file__).data
        self._only_if_heard = data["only_if_heard"].split()
        self._swallowed = data["swallowed"].split()
        self._said_as: dict[str, str] = accented_words(language.code) | data["said_as"]
        self._lock = threading.Lock()
        # Searches wait for this one, where a stale one can be dropped and holds up nothing else.
        self.thread = ThreadPoolExecutor(1, "sound-search")
        self._lexicon: Lexicon | None = None
        self._names: tuple[object, object] = None, None  # as they were at the last search
        self._name_sounds: dict[str, str] = {}
        self._long_names: set[tuple[str, ...]] = set()

    def prepare(self) -> None:
        """Do now what would slow the first search down."""
        with self._lock:
            lexicon = self._up_to_date()
            lexicon.vocabulary_around(())
            for bit in lexicon.readers:
                for name in (*lexicon.numbers, *islice(self._name_sounds, NAMES_PREPARED)):
                    lexicon.takes(bit, name)

    def knows_a_name_like(self, words: Sequence[str]) -> bool:
        """Some name sounds like a part of the words without being in them. This is quick."""
        with self._lock:
            self._up_to_date()
            heard = "".join(self._sounds_of(words))
            sounds = self._name_sounds.values()
            others = [one for one in sounds if len(one) >= SHORTEST_NAME and one not in heard]
            return bool(
                process.extractOne(
                    heard, others, scorer=fuzz.partial_ratio, score_cutoff=NAME_ALIKE
                )
            )

    def nearest(
        self, words: Sequence[str], amid_speech: bool = False, is_a_command: bool = False
    ) -> list[Near]:
        """The nearest first. `amid_speech`, words at either end may be someone else's.

        Words may fit a sentence with free text and still be no command, if its skill declines them.
        """
        with self._lock:
            lexicon = self._up_to_date()
            sounds = self._sounds_of(words)
            if not 0 < len(heard := "".join(sounds)) <= MOST_PHONEMES:
                return []
            names = self._names_like(heard) | lexicon.numbers
            edge_cost = BACKGROUND_COST if amid_speech else LEFT_OUT_COST
            search = partial(
                BeamSearch, lexicon, names, words, sounds, edge_cost, lexicon.bits(self._swallowed)
            )
            allowed = self._allowed(lexicon, words)
            found = search(allowed).run()
            enough = NEAR_SHARE * len(heard) + (found[0].left_out if found and amid_speech else 0)
            is_near = found and found[0].distance <= enough
            is_free_text = found and " ".join(found[0].words) == " ".join(words)
            is_settled = is_near or (is_free_text and is_a_command)
            if not is_settled and (likely := lexicon.vocabulary_around(words)):
                # A sentence that starts badly is crowded out before its good part is reached.
                found += (one for one in search(allowed & likely).run() if one not in found)
            return sorted(found, key=lambda one: one.distance)

    def guided(
        self, words: Sequence[str], least: float, handicap: Callable[[str], float]
    ) -> GuidedSearch:
        """For audio that was written down as these words. Use it on `thread` alone."""
        with self._lock:
            lexicon = self._up_to_date()
            names = self._names_like("".join(self._sounds_of(words))) | lexicon.numbers
            return GuidedSearch(
                lexicon, list(names), self._allowed(lexicon, words), least, handicap
            )

    def compared(self, heard: Sequence[str], sentence: tuple[str, ...]) -> Near:
        """How near a sentence sounds that was found in another way."""
        with self._lock:
            sounds = "".join(self._sounds_of(heard))
            others = "".join(self._sounds_of(split_words(" ".join(sentence))))
        distance = UNLIKE_SHARE * Levenshtein.distance(sounds, others)
        return Near(sentence, distance, 0, len(heard), len(sounds), 0, (), True)

    def length(self, text: str) -> int:
        """In phonemes."""
        with self._lock:
            return sum(map(len, self._sounds_of(split_words(text))))

    def has_a_long_name(self, text: str) -> bool:
        """It has all of a device's name, which is of several words, as of the last search."""
        words = split_words(text)
        runs = (tuple(words[start:end]) for start, end in combinations(range(len(words) + 1), 2))
        return not self._long_names.isdisjoint(runs)

    def _allowed(self, lexicon: Lexicon, words: Sequence[str]) -> int:
        return ~lexicon.bits(self._only_if_heard) | lexicon.bits(words)

    def _up_to_date(self) -> Lexicon:
        if not self._lexicon:
            spelled = self.language.numbers.spelled
            numbers = [*(spelled[n] for n in range(10)), *map(str, range(LARGEST_NUMBER + 1))]
            automaton = Automaton(self._sentence)
            self._lexicon = Lexicon(automaton, numbers, self._sounds_of)
        house, of_skills = (self._house.rooms, self._house.devices), self._skills_names()
        if (house, of_skills) != self._names:
            of_house = _parts_of_names(self._house)
            if house != self._names[0]:  # a new timer must not make every reader start afresh
                self._lexicon.learn_house(of_house)
            self._names = house, of_skills
            known = [*of_house, *self._lexicon.learn_skills(of_skills)]
            words = {name: split_words(name) for name in known}
            self._sounds_of([word for some in words.values() for word in some])
            self._name_sounds = {name: "".join(self._sounds_of(words[name])) for name in known}
            whole = (tuple(split_words(device.name)) for device in self._house.devices)
            self._long_names = {name for name in whole if len(name) > 1}
        return self._lexicon

    def _sounds_of(self, words: Sequence[str]) -> list[str]:
        said = [self._said_as.get(word, word) for word in words]
        return self._phonemes(said, self.language.code)

    def _names_like(self, heard: str) -> dict[str, str]:
        if len(self._name_sounds) <= MOST_NAMES:
            return self._name_sounds
        alike = process.extract(heard, self._name_sounds, scorer=fuzz.partial_ratio, limit=None)
        # Any short name is somewhat like a part of any sentence.
        alike.sort(key=lambda one: (40 - one[1]) * min(len(one[0]), len(heard)) ** 0.5)
        return {name: sound for sound, _, name in alike[:MOST_NAMES]}


def _parts_of_names(house: House) -> list[str]:
    """People leave out a name's start or end: "Hall Reading Lamp" is the "reading lamp"."""
    names = (name.split() for one in house.devices for name in (one.name, *one.aliases))
    parts = (
        part for words in names for at in range(len(words)) for part in (words[at:], words[:at])
    )
    return list(dict.fromkeys([*house.rooms, *(" ".join(part) for part in parts if part)]))
