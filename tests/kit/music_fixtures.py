import pytest

from tests.kit.fake_spotify import FakeSpotify
from tests.kit.music_home import Home, write_tone

TRACKS = {
    300: ("So What", "Miles Davis", "Kind of Blue", "Jazz"),
    400: ("Freddie Freeloader", "Miles Davis", "Kind of Blue", "Jazz"),
    500: ("Blue in Green", "Miles Davis", "Kind of Blue", "Jazz"),
    600: ("Hello", "Adele", "25", "Pop"),
    700: ("Hello", "Lionel Richie", "Can't Slow Down", "Soul"),
    800: ("Toys in the Attic", "Aerosmith", "Toys", "Hard Rock"),
}


@pytest.fixture(scope="session")
def music_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("music")
    for hertz, (title, artist, album, genre) in TRACKS.items():
        tags = {"title": title, "artist": artist, "album": album, "genre": genre}
        write_tone(folder / artist / f"{hertz}.flac", hertz, track=str(hertz // 100), **tags)
    (folder / "Dinner.m3u").write_text("Lionel Richie/700.flac\nAdele/600.flac\n")
    return folder


@pytest.fixture
def home(tmp_path, music_folder):
    return Home(tmp_path, folder=music_folder).running()


@pytest.fixture
def spotify(monkeypatch):
    fake = FakeSpotify()
    monkeypatch.setattr("roomtone_hub.connectors.spotify.account.new_client", fake.client)
    return fake
