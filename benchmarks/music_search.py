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


def measure(tracks: int = 20_000, searches: int = 400) -> dict[str, float]:
    """Timed from the words after "play" to the list of tracks.

    Half of the requests have a letter wrong, and one in eight is for something that is not there.
    """
    chance = random.Random(0)
    catalogue = Catalogue(music_words(load_language()), made_up_tracks(tracks, chance))
    skill, times, right = Music(load_language(), House()), [], []
    for number in range(searches):
        track = chance.choice(catalogue.tracks)
        forms = {  # with what the tracks that it finds must share with the one that was meant
            track.title: ["title"],
            f"{track.title} by {track.artist}": ["title", "artist"],
            f"the album {track.album}": ["album"],
            track.artist: ["artist"],
            f"songs by {track.artist}": ["artist"],
            f"some {track.genre} music": ["genre"],
            f"{track.album} by {track.artist}": ["album", "artist"],
            ABSENT: [],
        }
        words, tags = chance.choice(list(forms.items()))
        if is_misheard := number % 2:
            at = chance.randrange(len(words))
            words = f"{words[:at]}u{words[at + 1 :]}"
        began = time.perf_counter()
        match = catalogue.find(skill.wishes.request(words))
        times.append(1000 * (time.perf_counter() - began))
        if not (match or is_misheard or words == ABSENT):
            raise RuntimeError(f'The search did not find "{words}"')
        found = match.listing.tracks if match else ()
        fits = any(all(getattr(one, tag) == getattr(track, tag) for tag in tags) for one in found)
        right.append(fits if tags else not match)
    p95 = statistics.quantiles(times, n=20)[-1]
    return {
        "search_ms_p95": round(p95, 1),
        "search_ms_max": round(max(times), 1),
        "search_right": round(statistics.fmean(right), 3),
    }
