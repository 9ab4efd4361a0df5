from tests.kit.typed_house import house  # noqa: F401
