"""What the command line reports without a traceback."""


class Failure(Exception):
    """Something that the user can cure; the message says how."""


class BadLine(Failure):
    """One line of a command's input cannot be used, and the others still can."""
