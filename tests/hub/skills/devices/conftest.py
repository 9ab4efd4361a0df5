from tests.kit.device_home import home  # noqa: F401
