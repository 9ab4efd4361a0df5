from tests.kit.upkeep_cli import command  # noqa: F401
