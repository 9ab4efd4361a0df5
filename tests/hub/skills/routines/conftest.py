from tests.kit.everyday_home import home  # noqa: F401
