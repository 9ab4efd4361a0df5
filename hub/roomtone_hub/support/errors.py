"""Errors that cross packages. This imports nothing, so the command line can always catch them."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class StartupError(Exception):
    """The hub cannot start; the message gives the cause and the cure."""


class SpeechFailed(Exception):
    """A reply was not heard; the message says why."""


@contextmanager
def explaining_listen_failure(section: str, host: str, port: int) -> Iterator[None]:
    """Wrap the opening of the port that `section` of the config file sets."""
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            cure = "Stop the program that has it (another hub?), or set another `port`"
        elif error.errno == errno.EACCES:
            cure = "Set a `port` above 1023"
        else:
            cure = "Set `host` to one of this machine's addresses"
        known = error.errno in errno.errorcode
        cause = os.strerror(error.errno or 0) if known else error.strerror or error
        raise StartupError(
            f"Cannot listen on {host}:{port}: {cause}. {cure} under [{section}] in the config file."
        ) from error
