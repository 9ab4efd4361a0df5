from tests.kit.assistant_home import home, usual_servers  # noqa: F401
