from tests.kit.schedule_home import home, stopped  # noqa: F401
