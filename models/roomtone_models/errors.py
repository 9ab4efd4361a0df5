"""Apart from `fetch`, whose imports a satellite does not have."""


class ModelError(Exception):
    """A model could not be fetched or loaded; the message gives the cure."""
