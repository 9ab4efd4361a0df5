"""What the command line reports without a traceback."""


class Failure(Exception):
    """Something that the user can cure; the message says how."""
