from functools import cache

from roomtone_models.embeddings import MiniLM
from tests.kit.text_home import dry


@cache
def guessing():
    """A dry responder that also guesses, with the real model."""
    return dry(embedder=MiniLM())
