from tests.kit.satellite_fixtures import hub, spoken  # noqa: F401
