"""How long it takes to find a request in a large music folder, once that has been scanned."""

import random
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.names import music_words
from roomtone_hub.music.terms import Track
from roomtone_hub.skills.music.skill import Music

TRACKS_AN_ALBUM, ALBUMS_AN_ARTIST = 10, 4
ABSENT = "a song that is absent"
GENRES = ["Jazz", "Vocal Jazz", "Rock", "Indie Rock", "Pop", "Classical", "Folk", "Hip-Hop"]


def made_up_tracks(count: int, chance: random.Random) -> list[Track]:
    """Names of one to five words, of which a few are very common, as in real titles."""
    syllables = [start + vowel for start in "bdfghklmnprstvw" for vowel in ("a", "e", "i", "on")]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 3))) for _ in range(8000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def name(fewest: int, most: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(fewest, most)))

    tracks: list[Track] = []
    while len(tracks) < count:
        artist, genre = name(2, 3), chance.choice(GENRES)
        for album in (name(1, 4) for _ in range(ALBUMS_AN_ARTIST)):
            tracks += [
                Track(f"/{artist}/{album}/{n}.flac", name(1, 5), artist, album, "", genre, 1, n)
                for n in range(TRACKS_AN_ALBUM)
            ]
    return tracks[:count]


def meanings_in(tracks: Sequence[Track]) -> dict[str, list[set[Track]]]:
    """For each request, the tracks of each thing that it can mean."""
    things: dict[str, dict[object, set[Track]]] = defaultdict(lambda: defaultdict(set))
    for track in tracks:
        for words, thing in _requests(track):
            things[words][thing].add(track)
        things[track.album][track.artist, track.album].add(track)
        things[f"some {track.genre.split()[-1]} music"]["genre"].add(track)  # vocal jazz is jazz
    return {words: list(some.values()) for words, some in things.items()}


def _requests(track: Track) -> list[tuple[str, object]]:
    """Each with what it is for."""
    album = track.artist, track.album
    return [
        (track.title, track),
        (f"{track.title} by {track.artist}", track),
        (f"the album {track.album}", album),
        (f"{track.album} by {track.artist}", album),
        (track.artist, "artist"),
        (f"songs by {track.artist}", "artist"),
        (f"some {track.genre} music", "genre"),
    ]


def measure(tracks: int = 20_000, searches: int = 400) -> dict[str, float]:
    """Timed from the words after "play" to the list of tracks.

    A search is right if it finds the very tracks that were meant, so no request is made that two
    things share. Half have a letter wrong, and one in eight is for something that is not there.
    """
    chance = random.Random(0)
    catalogue = Catalogue(music_words(load_language()), made_up_tracks(tracks, chance))
    meanings = meanings_in(catalogue.tracks) | {ABSENT: [set[Track]()]}
    skill, times, right, wrong = Music(load_language(), House()), list[float](), [], []
    while len(times) < searches:
        words, _ = chance.choice([*_requests(chance.choice(catalogue.tracks)), (ABSENT, None)])
        meant, *others = meanings[words]
        if others:
            continue
        if len(times) % 2:
            at = chance.randrange(len(words))
            words = f"{words[:at]}u{words[at + 1 :]}"
        began = time.perf_counter()
        match = catalogue.find(skill.wishes.request(words))
        times.append(1000 * (time.perf_counter() - began))
        found = set(match.listing.tracks if match else ())
        right.append(found == meant)
        wrong.append(bool(found) and found != meant)
    p95 = statistics.quantiles(times, n=20)[-1]
    return {
        "search_ms_p95": round(p95, 1),
        "search_ms_max": round(max(times), 1),
        "search_right": round(statistics.fmean(right), 3),
        "search_right_if_heard": round(statistics.fmean(right[::2]), 3),
        "search_other_music": round(statistics.fmean(wrong), 3),
    }
