from tests.hub.skills.routines.conftest import home  # noqa: F401
