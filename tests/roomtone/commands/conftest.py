from tests.kit.cli import roomtone  # noqa: F401
