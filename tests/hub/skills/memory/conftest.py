from tests.hub.memory.conftest import home  # noqa: F401
