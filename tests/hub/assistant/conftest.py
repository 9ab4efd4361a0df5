from tests.kit.assistant_home import home, usual_servers  # noqa: F401
from tests.kit.toy_home import _fresh_tones, warnings  # noqa: F401
