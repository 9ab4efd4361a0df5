from roomtone_hub.config import Config


def loopback_config(data_dir, **settings):
    """For a hub that cannot be reached or found from another machine, on free ports."""
    private = {"discovery": False, "http": {"port": 0}, "link": {"host": "127.0.0.1", "port": 0}}
    return Config(data_dir=data_dir, timezone="UTC", **private | settings)
