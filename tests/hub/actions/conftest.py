from tests.kit.device_home import home  # noqa: F401
from tests.kit.typed_house import house  # noqa: F401
