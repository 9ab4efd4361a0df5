"""How long it takes to find a request in a large music folder, once that has been scanned."""

import random
import statistics
import time
from itertools import accumulate

from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language
from roomtone_hub.music.catalogue import Catalogue
from roomtone_hub.music.names import music_words
from roomtone_hub.music.terms import Track
from roomtone_hub.skills.music.skill import Music

TRACKS_AN_ALBUM, ALBUMS_AN_ARTIST = 10, 4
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


def measure(tracks: int = 20_000, searches: int = 400) -> dict[str, float]:
    """Timed from the words after "play" to the list of tracks.

    Half of the requests have a letter wrong, and one in eight is for something that is not there.
    """
    chance = random.Random(0)
    catalogue = Catalogue(music_words(load_language()), made_up_tracks(tracks, chance))
    skill, times = Music(load_language(), House()), []
    for number in range(searches):
        track = chance.choice(catalogue.tracks)
        forms = [track.title, f"{track.title} by {track.artist}", f"the album {track.album}"]
        forms += [track.artist, f"songs by {track.artist}", f"some {track.genre} music"]
        words = chance.choice([*forms, f"{track.album} by {track.artist}", "a song that is absent"])
        if is_misheard := number % 2:
            at = chance.randrange(len(words))
            words = f"{words[:at]}u{words[at + 1 :]}"
        began = time.perf_counter()
        match = catalogue.find(skill.wishes.request(words))
        times.append(1000 * (time.perf_counter() - began))
        if not (match or is_misheard or "absent" in words):
            raise RuntimeError(f'The search did not find "{words}"')
    p95 = statistics.quantiles(times, n=20)[-1]
    return {"search_ms_p95": round(p95, 1), "search_ms_max": round(max(times), 1)}
