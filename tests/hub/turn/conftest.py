from tests.kit.toy_home import home  # noqa: F401
