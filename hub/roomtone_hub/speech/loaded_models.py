"""The models that a hub has loaded, for the hub that is built after it to take over."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

Model = TypeVar("Model")


class LoadedModels:
    def __init__(self, earlier: "LoadedModels | None" = None) -> None:
        self._own: dict[Hashable, object] = {}
        self._on_offer = dict(earlier._own) if earlier else {}

    def get(self, load: Callable[[], Model], *key: Hashable) -> Model:
        """`key` is all that `load` depends on. This may block."""
        if self._own.get(key) is None:
            self._own[key] = self._on_offer.get(key) or load()
        return cast(Model, self._own[key])

    def drop_unused(self) -> None:
        self._on_offer.clear()
