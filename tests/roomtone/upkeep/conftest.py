from tests.kit.upkeep_cli import beside_a_hub, command  # noqa: F401
