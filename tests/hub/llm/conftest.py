from tests.kit.assistant_home import usual_servers  # noqa: F401
