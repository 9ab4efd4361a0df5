"""The hub's ports: free while it is stopped, and answering while it runs."""

from collections.abc import Iterator

from roomtone.doctor.finding import Finding, reach
from roomtone_hub.config import Config
from roomtone_hub.config.fields import ESPHOME
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.ports import listening_socket

_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def check_ports(config: Config, is_running: bool) -> Iterator[Finding]:
    sections = ["http", "https", "link", "wyoming_service"]
    sections += ["esphome"] * any(one.uri.scheme == ESPHOME for one in config.satellite)
    for section in sections:
        if (where := getattr(config, section)) and where.port:
            name = f"Port [{section}]"
            if is_running:
                cure = "If the config has changed, the hub has not taken it: see its log."
                yield reach(name, _OWN_ADDRESS.get(where.host, where.host), where.port, cure)
                continue
            try:
                listening_socket(section, where.host, where.port).close()
                yield Finding(name, True, f"{where.port} is free.")
            except StartupError as error:
                yield Finding(name, False, str(error))
