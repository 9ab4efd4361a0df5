"""Opening the hub's ports."""

import socket

from roomtone_hub.support.errors import explaining_listen_failure

EVERY_ADDRESS = ("0.0.0.0", "::")


def listening_socket(section: str, host: str, port: int) -> socket.socket:
    """Listen where `section` of the config file says, or raise `StartupError`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    with explaining_listen_failure(section, host, port):
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=both)
    # Connections inherit this. asyncio sets it only on sockets that it made, and without it a
    # reply's first audio can wait 40 ms behind the event before it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setblocking(False)
    return listener
