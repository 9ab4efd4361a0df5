from tests.kit.toy_home import _fresh_tones, home, warnings  # noqa: F401
