"""Questions and passages as vectors that lie close together when one answers the other."""

import logging

import numpy as np
from numpy.typing import NDArray

from roomtone_models.bert import Bert
from roomtone_models.errors import ModelError

log = logging.getLogger(__name__)

REPOSITORY = "intfloat/e5-small-v2"


class E5:
    """It knows only English."""

    def __init__(self) -> None:
        self._model = Bert(REPOSITORY)
        self.folder = self._model.folder

    def embed(self, text: str, is_query: bool) -> NDArray[np.float32]:
        return self._model.embed(f"{'query' if is_query else 'passage'}: {text}")


def e5_if_possible() -> E5 | None:
    try:
        return E5()
    except ModelError as error:
        log.warning("Memory will find fewer facts from a question in other words. %s", error)
        return None
