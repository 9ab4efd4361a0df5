from tests.kit.music_fixtures import music_folder, spotify  # noqa: F401
