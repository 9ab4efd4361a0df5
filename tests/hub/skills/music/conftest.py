from tests.kit.music_fixtures import home, music_folder  # noqa: F401
