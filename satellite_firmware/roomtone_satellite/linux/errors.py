"""Apart from the rest, so that naming an error imports no audio library."""


class SetupError(Exception):
    """The satellite's settings or hardware are wrong; the message gives the cure."""
