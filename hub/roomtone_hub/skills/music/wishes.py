"""Reads the words after "play": where and how to play, and all that the rest may mean."""

from collections.abc import Iterator
from dataclasses import replace

from roomtone_hub.language.free_text import TEXT_COST, as_written, written_words
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.patterns import (
    UNKNOWN_COST,
    Found,
    MatchAttempt,
    Pattern,
    Reader,
    Slot,
    Slots,
)
from roomtone_hub.language.templates import Templates
from roomtone_hub.music.terms import MusicKind, MusicRequest, Wish

LOOSE_WORD_COST = UNKNOWN_COST // 2


def _read_text(reading: MatchAttempt, at: int) -> Iterator[Found]:
    for end in range(at + 1, len(reading.words) + 1):
        yield Found(end, slice(at, end), TEXT_COST * (end - at))


class Wishes:
    """Any thread may call it."""

    def __init__(self, language: Language, wording: Wording, rooms: Reader) -> None:
        self._language = language
        readers = {"room": rooms, "text": _read_text}
        self._templates = templates = Templates(wording.data, readers, shared=language.templates)
        self._request, self._strayed = templates.rule("request"), templates.rule("strayed")
        self._no_music = templates.rule("no_music")
        self._forms = [
            (MusicKind(table["kind"]) if "kind" in table else None, templates.compile(table["say"]))
            for table in wording.data["wishes"]
        ]
        self._places = language.never_misheard.union(wording.data["rooms_elsewhere"].split())

    def reader_ending_on(self, rule: str, named: bool = True) -> Reader:
        """Reads "workout playlist" or "radio" whole, as the last word says what kind it is."""
        noun = self._templates.rule(rule)

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            names = self._language.read_unknown_name(reading, at) if named else ()
            for start, _, cost in (Found(at), *names):
                for end in (match.end for match in noun.match(reading, start) if match.end > start):
                    yield Found(end, as_written(reading.words[at:end]), cost)

        return read

    def read_loose_title(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        """All the rest, for a guess. It costs less than leaving one word of it unexplained."""
        title = as_written(reading.words[at:])
        if self.is_no_music(title):
            return
        count = len(dict(self.slots_in(title)).get("words", "").split())
        yield Found(len(reading.words), title, max(UNKNOWN_COST, LOOSE_WORD_COST * count))

    def is_no_music(self, title: str) -> bool:
        """Such as "a game" or "chess with me"."""
        return self._whole(self._no_music, self._words(title)) is not None

    def slots_in(self, title: str) -> Slots:
        """What to play is left in `words`. The "now" of "Don't Stop Me Now" is kept in `whole`."""
        slots = self._whole(self._request, self._words(title)) or ()
        said = dict(slots)
        if said.keys() <= {"words", "here"} and said.get("words", title) != title:
            return (*slots, Slot("whole", title))
        return slots

    def stray_room(self, words: str) -> Slots | None:
        """For "jazz in the shed", which only a search can tell from "Toys in the Attic"."""
        slots = self._whole(self._strayed, self._words(words))
        is_a_place = slots and dict(slots)["unknown_room"].split()[-1] in self._places
        return slots if is_a_place else None

    def request(self, words: str, whole: str = "") -> MusicRequest:
        wishes, said = [Wish(words)], self._words(words)
        for kind, form in self._forms:
            if (slots := self._whole(form, said)) is not None:
                wish = Wish(kind=kind, **dict(slots))
                wishes = [*wishes, wish] if wish.name else [wish]  # "some music" is no title
        meant = wishes[-1]
        if whole and wishes[0].name:
            wishes.insert(0, Wish(whole))
        named = words if meant.artist or meant.kind is MusicKind.STATION else meant.name or words
        request = MusicRequest(named, tuple(wishes))
        if meant.kind is MusicKind.FOLDER:
            return replace(request, origin="folder")
        return replace(request, origin="radio") if wishes[0].kind is MusicKind.STATION else request

    def as_theirs(self, request: MusicRequest, words: str, person: str | None) -> MusicRequest:
        """For "my workout playlist", "Anna's workout" comes before "workout"."""
        wording = self._language.wording_of(__file__)
        if not person or not (found := wording.patterns["own_playlist"].match(words)):
            return request
        name = found["name"]
        names = [
            wording.phrase("theirs", person=person, name=name or wording.phrase("playlist")),
            wording.phrase("named", person=person, name=name).strip(),
        ]
        *literal, meant = request.wishes
        theirs = (Wish(one, MusicKind.PLAYLIST) for one in names)
        return replace(request, wishes=(*literal, *theirs, meant))

    def _words(self, text: str) -> list[str]:
        words = written_words(text)
        while len(words) > 1 and words[-1] in self._language.ignored:
            words.pop()
        return words

    @staticmethod
    def _whole(pattern: Pattern, words: list[str]) -> Slots | None:
        for match in pattern.match(MatchAttempt(words), 0):
            if match.end == len(words):
                return tuple(
                    slot._replace(value=as_written(words[slot.value]))
                    if isinstance(slot.value, slice)
                    else slot
                    for slot in match.slots
                )
        return None
