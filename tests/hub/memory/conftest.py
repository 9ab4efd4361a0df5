from tests.kit.memory_home import home  # noqa: F401
