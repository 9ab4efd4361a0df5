"""This computer's TCP, with the ESP32's constants. No datagram leaves, so there is no mDNS."""

import errno

import usocket
from usocket import AF_INET, SOCK_DGRAM, SOCK_STREAM, getaddrinfo  # noqa: F401

IPPROTO_TCP, TCP_NODELAY = 6, 1


def socket(family=AF_INET, kind=SOCK_STREAM):
    return _Unanswered() if kind == SOCK_DGRAM else usocket.socket(family, kind)


class _Unanswered:
    def setblocking(self, blocking):
        pass

    def sendto(self, data, address):
        return len(data)

    def recv(self, count):
        raise OSError(errno.EAGAIN)

    def close(self):
        pass
