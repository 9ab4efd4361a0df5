"""The words that depend on which devices the house has: their settings, options and own verbs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import DeviceKind, commands_of, kind_of, options_of
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import MISHEARD_COST, Found, MatchAttempt, Reader
from roomtone_hub.skills.devices.commands import LEVELS
from roomtone_hub.skills.shared.readers import few_words_reader
from roomtone_hub.support.words import split_words

Named = Iterable[tuple[str, Any]]
MOST_WORDS_OF_TEXT = 12
_VALUED = (Kind.SELECT, Kind.NUMBER, Kind.TEXT)


def spoken(key: str) -> str:
    return key.replace("_", " ")


class DeviceReaders:
    def __init__(self, house: House, language: Language, wording: Wording) -> None:
        self._house, self._language, self._data = house, language, wording.data
        self._kinds: tuple[Sequence[Device], Collection[Kind | DeviceKind]] = (), ()
        self._option = self._reader(lambda devices: self._options(devices, also=LEVELS))
        self.by_slot: dict[str, Reader] = {
            "setting": self._reader(self._settings),
            "option": self._option,
            # Any other reading of "put on music", or of "away mode", has the better claim.
            "source": self._reader(lambda devices: self._options(devices, "source"), MISHEARD_COST),
            "preset": self._reader(lambda all_: self._options(all_, "preset"), MISHEARD_COST),
            "verb": self._reader(_own_verbs),
            "person": self._reader(_people),
            "note": self._reader(lambda all_: _named(all_, Kind.TEXT)),
            "valued": self._reader(lambda all_: _named(all_, *_VALUED)),
            "cleaner": self._reader(lambda all_: _named(all_, Kind.VACUUM)),
            "worker": self._reader(lambda all_: _named(all_, Kind.VACUUM, Kind.MOWER)),
            "deed": self._reader(self._deeds),
            "words": few_words_reader(language, MOST_WORDS_OF_TEXT),
            **{f"has_{kind}": self._only_with(kind) for kind in Kind},
        }

    def kinds(self) -> Collection[Kind | DeviceKind]:
        """Those that the house has."""
        if self._kinds[0] is not (devices := self._house.devices):
            self._kinds = devices, dict.fromkeys(one.kind for one in devices)
        return self._kinds[1]

    def names(self) -> dict[Reader, Sequence[str]]:
        options = self._options(self._house.devices)
        return {self._option: list(dict.fromkeys(name for name, _ in options))}

    def _reader(self, named: Callable[[Sequence[Device]], Named], cost: int = 0) -> Reader:
        index: tuple[Sequence[Device], Names[Any]] | None = None

        def read(reading: MatchAttempt, at: int) -> Iterator[Found]:
            nonlocal index
            if not index or index[0] is not self._house.devices:
                index = (devices := self._house.devices), Names(self._language, named(devices))
            for found in index[1].read(reading, at):
                yield found._replace(cost=found.cost + cost)

        return read

    def _only_with(self, kind: Kind) -> Reader:
        """It takes no words. In a house with no vacuum, "clean the kitchen" is not for us."""
        return lambda _, at: [Found(at, kind)] if kind in self.kinds() else []

    def _deeds(self, devices: Sequence[Device]) -> Named:
        """A button called "Restart Router" or "Router Restart" is "restart the router"."""
        words = self._data["words"]
        for name, one in _named(devices, Kind.BUTTON, Kind.SCRIPT):
            said = split_words(name)
            for verb, *thing in (said, [*said[-1:], *said[:-1]]) if said[1:] else ():
                if verb in words.get("deeds", ()):
                    yield from ((" ".join([verb, the, *thing]), one) for the in words["articles"])

    def _settings(self, devices: Sequence[Device]) -> Named:
        known = self._data.get("settings", {})
        own = (one for kind in _own_kinds(devices) for one in kind.states if one != "on")
        yield from ((phrase, state) for state, phrases in known.items() for phrase in phrases)
        yield from ((spoken(state), state) for state in own)

    def _options(
        self, devices: Sequence[Device], only: str = "", also: Iterable[str] = ()
    ) -> Named:
        options = {
            option
            for device in devices
            for name, command in commands_of(device).items()
            if command.takes == "option" and only in ("", name)
            for option in options_of(device, name)
        }
        # One that is only a number is read as a number, or "on at 3" would be no time.
        options = {one for one in (*options, *also) if not one.isdecimal()}
        yield from ((spoken(one), one) for one in sorted(options))  # so its own name comes first
        synonyms = self._data.get("options", {})
        yield from (
            (other, one) for one in sorted(options) for other in synonyms.get(one.lower(), ())
        )


def _named(devices: Sequence[Device], *kinds: Kind) -> Named:
    ours = (one for one in devices if one.kind in kinds)
    return ((name, one) for one in ours for name in (one.name, *one.aliases))


def _own_kinds(devices: Sequence[Device]) -> set[DeviceKind]:
    return {kind_of(one) for one in devices if isinstance(one.kind, DeviceKind)}


def _own_verbs(devices: Sequence[Device]) -> Named:
    commands = (one for kind in _own_kinds(devices) for one in kind.commands.items())
    return ((spoken(name), name) for name, command in commands if not command.takes)


def _people(devices: Sequence[Device]) -> Named:
    for one in (one for one in devices if one.kind is Kind.PERSON):
        yield from ((name, one) for name in (one.name, *one.name.split()[:1], *one.aliases))
